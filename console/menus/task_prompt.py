"""Asking for a task, with examples to choose from."""

from agent.registry import AGENTS
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.line_input import read_line
from runtime.text.strings import as_keyword


def ask_task(agent: str) -> str:
    offered = dict(zip("ab", map(t, AGENTS[agent].examples), strict=False))
    for letter, example in offered.items():
        screen.say(f"  {letter}  {example}", "dim")
    typed = read_line(t("Your task, or an example's letter (empty to go back): "), remember=True)
    return offered.get(as_keyword(typed), typed)
