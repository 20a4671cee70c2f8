"""How much of a difference in accuracy could be luck."""

import math
from collections.abc import Sequence

_Z = 1.96  # for 95%


def wilson_interval(right: float, total: int) -> tuple[float, float]:
    """The 95% interval of an accuracy. Unlike the textbook one, it holds for few tasks, and at 0% and 100%.

    With repeats, a task counts as the share of its runs that were right. The interval is then a little too wide.
    """
    centre = (right + _Z**2 / 2) / (total + _Z**2)
    spread = _Z / (total + _Z**2) * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def difference_interval(wins: int, losses: int, tasks: int) -> tuple[float, float]:
    """The 95% interval of a difference on the same tasks (Bonett and Price, 2012). It holds for few tasks too."""
    won, lost = (wins + 1) / (tasks + 2), (losses + 1) / (tasks + 2)
    spread = _Z * math.sqrt((won + lost - (won - lost) ** 2) / (tasks + 2))
    return max(-1.0, won - lost - spread), min(1.0, won - lost + spread)


def sign_test(wins: int, losses: int) -> float:
    """The chance of a split this uneven between equally good agents (McNemar's exact test).

    Only the tasks that one got right and the other wrong say anything about which is better.
    """
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, float(2 * tail / 2 ** (wins + losses)))


def holm(chances: Sequence[float]) -> list[float]:
    """Holm's correction. Among many comparisons, one is likely to look significant by luck alone."""
    adjusted, highest = [0.0] * len(chances), 0.0
    for rank, index in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, chances[index] * (len(chances) - rank)))
    return adjusted
