"""A response as a notebook shows it: the trace, the answer and the totals."""

from agent.core.response import AgentResponse
from lab.replay.calls import tally_of
from lab.report.ending import source_lines, totals
from lab.report.html import templates
from lab.report.narration import Narrator
from runtime.record.run_file import read_run


def response_html(response: AgentResponse) -> str:
    lines, footer = [], []
    if response._run_store and (path := response._run_store.by_id().get(response.run_id)):
        narrator, tally = Narrator(verbose=False), tally_of(recording := read_run(path))
        lines = [line for event in recording.events for line in narrator.lines(event)]
        footer = [*source_lines(tally), totals(tally)]
    return templates().get_template("notebook.html").render(response=response, lines=lines, footer=footer)
