"""Approval at the terminal."""

from runtime.context import Approver
from runtime.events import Choice, Question
from runtime.i18n import t
from runtime.terminal.line_input import ask_user, at_terminal
from tools.approval import choice_in, in_words


def approver() -> Approver | None:
    """None for piped input, whose next line is meant for something else."""
    return _ask if at_terminal() else None


async def _ask(question: Question) -> Choice:
    prompt = t("Allow it? y: yes | n: no | a: yes, for this conversation [y/N/a] ")
    return choice_in(await ask_user(f"{in_words(question)}\n{prompt}")) or "no"
