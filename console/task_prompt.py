"""Asking for a task, with examples to choose from."""

from runtime import terminal
from runtime.i18n import t
from runtime.line_input import read_line
from runtime.text import as_keyword


def _examples() -> dict[str, list[str]]:
    """Tasks that suit each paradigm."""
    return {
        "react": [
            t("What is 739214 * 586037?"),
            t("A laptop costs 1299 and is 15% off. What is the price now?"),
        ],
        "plan": [
            t("A hall has 28 rows of 36 seats, and a ticket costs 45. What does a full house bring in?"),
            t("Find the area of a 12.5 by 8 garden, then the cost of turf at 14 for each square metre."),
        ],
        "reflection": [
            t("Write a Python function that tells whether a year is a leap year."),
            t("Explain in two sentences, for a child, why the sky is blue."),
        ],
        "math": [t("Solve x^2 - 7x + 12 = 0."), t("What is the derivative of x^3 * sin(x)?")],
        "team": [t("Translate 'good evening' into French."), t("What is the weather in Taipei?")],
    }


def ask_task(agent: str) -> str:
    offered = dict(zip("ab", _examples().get(agent, ()), strict=False))
    for letter, example in offered.items():
        terminal.say(f"  {letter}  {example}", "dim")
    typed = read_line(t("Your task, or an example's letter (empty to go back): "), remember=True)
    return offered.get(as_keyword(typed), typed)
