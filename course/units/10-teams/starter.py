"""Exercise 10: a coordinator. README.md says what to do."""

from collections.abc import Callable
from dataclasses import dataclass

Message = dict[str, str]
Model = Callable[[list[Message]], str]


@dataclass
class Member:
    name: str
    description: str  # for the coordinator: what this member is for
    instruction: str  # for the member: its system message


def chosen_member(reply: str, members: list[Member]) -> Member | None:
    """The one member that the coordinator's reply names. None if it names none, or several."""
    raise NotImplementedError


def route(model: Model, members: list[Member], request: str) -> tuple[str, str]:
    """Return the name of the member who answered, and the answer. The first member takes what nobody else does."""
    raise NotImplementedError
