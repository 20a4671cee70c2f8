"""The user's own statements, which a conversation's notes keep word for word.

Code picks them. A small model loses names and numbers when it retells, and takes all or none when it is asked to pick.
"""

import re
from collections.abc import Sequence

from llm.messages import Message, text_of
from memory.checks.sentences import sentences_of
from runtime.text.strings import one_line

_MARK = "> "
_ABOUT_THE_USER_OR_A_NUMBER = re.compile(r"\b(?:i|my|we|our)\b|[我咱\d]", re.IGNORECASE)
_MOST_FROM_A_MESSAGE = 3  # so that a pasted document does not push out all the others
_READ_CHARACTERS = 4000  # of a message
_MAX_CHARACTERS = 200  # of a quote


def quotes_from(messages: Sequence[Message]) -> list[str]:
    """As lines of the notes."""
    quotes = []
    for text in (text_of(one)[:_READ_CHARACTERS] for one in messages if one["role"] == "user"):
        statements = [one for one in sentences_of(text) if not one.endswith(("?", "？"))]
        quotes += list(filter(_ABOUT_THE_USER_OR_A_NUMBER.search, statements))[:_MOST_FROM_A_MESSAGE]
    return [_MARK + one_line(quote, _MAX_CHARACTERS) for quote in quotes]


def prose_and_quotes(notes: str) -> tuple[str, list[str]]:
    lines = notes.split("\n")
    quotes = [line for line in lines if line.startswith(_MARK)]
    return "\n".join(line for line in lines if not line.startswith(_MARK)), quotes
