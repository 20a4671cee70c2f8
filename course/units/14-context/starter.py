"""Exercise 14: a context that stays cheap. README.md says what to do."""

from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]
Turn = tuple[str, str]  # the user's message, and the reply

INSTRUCTION = "You are a helpful assistant. Answer briefly, in the user's language."


def build_request(summary: str, turns: list[Turn], facts: str, question: str) -> list[Message]:
    """What changes least comes first. `facts` were looked up for this one question."""
    raise NotImplementedError


def shared_prefix(before: list[Message], after: list[Message]) -> int:
    """How many messages of `after` a server could take from its cache."""
    raise NotImplementedError


def compact(model: Model, summary: str, turns: list[Turn], limit: int = 4) -> tuple[str, list[Turn]]:
    """Return the summary and the turns to go on with."""
    raise NotImplementedError
