"""Showing a stored run."""

from agent.core.response import Tally
from console.narration import Narrator, source_lines, totals
from runtime import terminal
from runtime.i18n import t
from runtime.run_file import Recording


def show_run(recording: Recording, *, verbose: bool, as_json: bool) -> None:
    tally, narrator, out = Tally(), Narrator(verbose=verbose), terminal.console(results=True)
    for event in recording.events:
        tally(event)
    if as_json:
        terminal.show_json(tally.response.to_json())
        return
    terminal.show_result(t("Task: {task}", task=recording.start.task))
    for event in recording.events:
        for line in narrator.lines(event):
            out.print(line)
    terminal.show_result(t("Answer: {answer}", answer=tally.response.answer))
    terminal.show_result("\n".join([*source_lines(tally), totals(tally)]))
