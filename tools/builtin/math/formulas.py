"""`formula_lookup`: a search of the table in formulas.tsv."""

import csv
from collections import Counter
from functools import cache
from pathlib import Path

from database.terms import terms

RESULTS = 3
_SAY_NOTHING = "formula of the a an for and to what is how 公式 的 是 什么 怎么 求"


def formula_lookup(query: str) -> str:
    """Find a formula by its English or Chinese name."""
    wanted, table = set(terms(query)) - set(terms(_SAY_NOTHING)), formulas()
    spread = Counter(term for names in table.values() for term in names)
    # A rare word tells more than a common one, and a short name that matches is closer than a long one.
    scores = {
        line: sum(spread[term] ** -0.5 for term in wanted & names) / len(names) ** 0.2 for line, names in table.items()
    }
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:RESULTS]
    close = [line for line in best if scores[line] > scores[best[0]] / 2]
    return "\n".join(close) or "The table has no such formula. Try another name, or say that it is from memory."


@cache
def formulas() -> dict[str, set[str]]:
    """Each formula as it is shown, with the words that find it."""
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        return {
            f"{row['english']} ({row['chinese']}): {row['formula']}": set(terms(f"{row['english']} {row['chinese']}"))
            for row in csv.DictReader(file, delimiter="\t")
        }
