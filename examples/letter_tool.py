"""A tool of your own. Models read tokens, not letters, so they are bad at this without it.

playground run react "How many r's are in strawberry?" --plugin examples/letter_tool.py --tools count_letter
"""


def count_letter(text: str, letter: str) -> int:
    """Count how often a letter occurs in a text.

    Args:
        letter: a single letter
    """
    return text.lower().count(letter.lower())
