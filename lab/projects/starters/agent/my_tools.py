"""The project's tools. A tool is a function with type annotations, and a docstring that the model reads."""


def count_letter(text: str, letter: str) -> str:
    """Count how often a letter occurs in a text.

    Args:
        letter: a single letter
    """
    return f"The letter {letter} occurs {text.lower().count(letter.lower())} times in {text}."


__tools__ = [count_letter]  # only these are tools, so other functions can be helpers
