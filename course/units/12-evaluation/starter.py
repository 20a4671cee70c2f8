"""Exercise 12: a scorer, and a test for luck. README.md says what to do."""


def final_number(reply: str) -> float | None:
    """The number after the last "Final answer:". Without that mark, the last number. None if there is no number."""
    raise NotImplementedError


def wins_and_losses(mine: list[bool], baseline: list[bool]) -> tuple[int, int]:
    """Both lists say, task by task, whether the answer was right."""
    raise NotImplementedError


def chance_of_luck(wins: int, losses: int) -> float:
    """How often tosses of a fair coin would split at least this unevenly, in either direction."""
    raise NotImplementedError
