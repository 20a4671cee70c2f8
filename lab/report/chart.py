"""Accuracy against cost: where each row lies, and the terminal's drawing of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from string import ascii_letters

from lab.evaluation.summary import Summary
from runtime.i18n import t
from runtime.text.strings import money

_WIDTH, _ROWS = 50, 10


@dataclass(frozen=True)
class Point:
    summary: Summary
    mark: str
    across: float  # from 0 to 1


class Plot:
    """The cost is money if every row has a price, and otherwise tokens."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self._in_money = all(one.cost is not None for one in summaries) and any(one.cost for one in summaries)
        costs = [(one.cost_per_task or 0) if self._in_money else one.tokens_per_task for one in summaries]
        self._most = max(costs) or 1
        self.axis = t("Cost a task") if self._in_money else t("Tokens a task")
        marks = chain(ascii_letters.swapcase(), map(str, count(len(ascii_letters) + 1)))
        self.points = [
            Point(one, mark, cost / self._most) for one, mark, cost in zip(summaries, marks, costs, strict=False)
        ]

    def tick(self, across: float) -> str:
        return money(self._most * across) if self._in_money else f"{self._most * across:.0f}"

    def as_text(self) -> list[str]:
        """In plain ASCII. A letter is a row, and the dots above and below it are its interval."""
        grid = [[" "] * (_WIDTH + len(self.points)) for _ in range(_ROWS + 1)]
        taken: set[int] = set()
        for point in self.points:
            column = round(point.across * (_WIDTH - 1))
            while column in taken:
                column += 1
            taken.add(column)
            low, high = (round(bound * _ROWS) for bound in point.summary.interval)
            for row in range(low, high + 1):
                grid[row][column] = ":"
            grid[round(point.summary.accuracy * _ROWS)][column] = point.mark
        labels = [f"{row / _ROWS:.0%}" if row % 5 == 0 else "" for row in range(_ROWS + 1)]
        plot = [f"{label:>5} |{''.join(cells)}".rstrip() for label, cells in zip(labels, grid, strict=True)]
        legend = "  ".join(f"{point.mark} {point.summary.row}" for point in self.points)
        axis = [f"      +{'-' * _WIDTH}", f"       0{self.tick(1):>{_WIDTH - 1}}  {self.axis}"]
        return [t("Accuracy"), *reversed(plot), *axis, f"       {legend}"]
