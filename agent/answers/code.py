"""Finding the Python in a reply."""

import re
from textwrap import dedent

_BLOCK = re.compile(r"```[^\n`]*\n(.*?)(?:```|\Z)", re.DOTALL)
_PYTHON_BLOCK = re.compile(r"```(?:python3?|py)[ \t]*\r?\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE | re.I)
_DEFINES = re.compile(r"^(?:def|class) (\w+)|^(\w+) = lambda", re.MULTILINE)
_ANSWER_LABEL = re.compile(r"^\W*(?:answer|回答|答案)\W*[:：][*\s]*", re.IGNORECASE | re.MULTILINE)


def code_in(reply: str) -> str:
    """The blocks that define something, so not those that show a call or its output. A later one wins."""
    blocks = _BLOCK.findall(reply)
    if not blocks:
        return reply if _DEFINES.search(reply) or re.match(r"\n* +\w", reply) else ""  # or only a function's body
    defining = [block for block in blocks if _DEFINES.search(block)]
    last_names = set(_DEFINES.findall(defining[-1])) if defining else set()
    earlier = [block for block in defining[:-1] if not set(_DEFINES.findall(block)) <= last_names]
    return "\n".join([*earlier, (defining or blocks)[-1]])


def names_defined_in(code: str) -> list[str]:
    return [function or variable for function, variable in _DEFINES.findall(code)]


def as_imported(code: str) -> str:
    """With its own demonstration switched off."""
    return re.sub(r"(?m)^if __name__ *==.*?:", "if False:", code)


def split_program(reply: str) -> tuple[str, str]:
    """The words before a reply's first program, and the program. What follows is a guess at its output.

    A block that comes after the label "Answer:" is meant for the user, and is no program.
    """
    block = _PYTHON_BLOCK.search(reply)
    if not block or _ANSWER_LABEL.search(reply[: block.start()]):
        return reply[label.end() :] if (label := _ANSWER_LABEL.match(reply)) else reply, ""
    return reply[: block.start()].strip(), dedent(block[1]).strip()
