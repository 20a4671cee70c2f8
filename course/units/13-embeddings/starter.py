"""Exercise 13: a search by meaning. README.md says what to do."""

from collections.abc import Callable

Vector = list[float]
Embed = Callable[[str], Vector]


def chunks(sentences: list[str], size: int = 3, overlap: int = 1) -> list[str]:
    """Texts of `size` sentences. Neighbours share `overlap` of them, which is less than `size`."""
    raise NotImplementedError


def similarity(a: Vector, b: Vector) -> float:
    """1 for the same direction, and 0 for a right angle or a vector of zeros."""
    raise NotImplementedError


def nearest(embed: Embed, query: str, passages: list[str], count: int = 2) -> list[str]:
    """The passages that are nearest to the query in meaning, the very nearest first."""
    raise NotImplementedError
