"""Whether an answer is right.

Every agent is asked, in the same words, to mark its answer (`task.py`). `agent.answers` finds it and compares it with
the expected one. If no answer can be found, the reply is unscored. `grading.py` adds the scorers that need more than
the reply's text.
"""

from fractions import Fraction

from agent.answers.verdicts import read_number, verdict_on


def is_correct(answer: str, expected: str, scorer: str | None = None, question: str = "") -> bool:
    """A reply in which no answer can be found is not correct."""
    return bool(verdict_on(answer, expected, scorer, question).correct)


def final_number(answer: str, question: str = "") -> Fraction | None:
    found = read_number(answer, question)
    return found.value if found else None
