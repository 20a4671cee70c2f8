"""Exercise 9: a search that can back up. README.md says what to do."""

from collections.abc import Callable

Propose = Callable[[str], list[str]]  # the states that one step leads to
Value = Callable[[str], float]  # higher is more promising, and 0 is hopeless
IsGoal = Callable[[str], bool]


def search(start: str, propose: Propose, value: Value, is_goal: IsGoal, max_expansions: int = 20) -> list[str] | None:
    """The states on the way from `start` to a goal, both included. None if no goal is found."""
    raise NotImplementedError
