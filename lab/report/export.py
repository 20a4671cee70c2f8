"""One HTML file for a run or a comparison. It has no script and loads nothing, and the template escapes all text."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.answers.verdicts import Verdict, scorer_for, verdict_on
from lab.evaluation.result import Result
from lab.evaluation.rows import Row
from lab.replay.calls import Call, calls_by_place, models_of, tally_of, whats_new
from lab.report.ending import source_lines, totals
from lab.report.html import templates
from lab.report.lines import Line
from lab.report.narration import Narrator, message_line
from lab.report.pictures import Pictures
from lab.report.tables import comparison_table
from runtime.errors import UsageError
from runtime.events import Failure, Json, ModelRequest, Retrieved, ToolRequest, WireReply, WireRequest
from runtime.i18n import t
from runtime.record.run_file import Recording

# Each request repeats all the earlier ones. Past this, a page holds only what is new in each.
MAX_WHOLE_REQUESTS_CHARACTERS = 5_000_000


@dataclass
class _Row:
    """One bar of the timeline."""

    title: str
    is_model: bool
    start: float  # this and the next, in per cent of the run
    width: float
    seconds: float
    tokens: tuple[int, int, int] = (0, 0, 0)  # cached, other input, output
    number: int = 0  # of a model call
    kept: int = 0
    new: list[Line] = field(default_factory=list)
    replies: list[Line] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)


def check_target(path: Path, endings: Sequence[str] = (".html", ".htm")) -> None:
    if not path.absolute().parent.is_dir():
        raise UsageError(t("{path} does not exist. Check the path.", path=path.parent))
    if path.exists() and path.suffix.lower() not in endings:
        raise UsageError(t("That would overwrite {path}. Give a name that ends in .html.", path=path))


def write_page(recordings: Sequence[Recording], path: Path, results: Sequence[Result] = ()) -> None:
    check_target(path)
    path.write_text(render(recordings, results), encoding="utf-8")


def render(recordings: Sequence[Recording], results: Sequence[Result] = ()) -> str:
    return templates().get_template("runs.html").render(report_of(recordings, results))


def report_of(
    recordings: Sequence[Recording],
    results: Sequence[Result] = (),
    references: Sequence[str] = (),
    shorten: Callable[[str], str] = str,
) -> Json:
    """What `report.html` shows. A comparison gives its `results`, which name the rows.

    The served page gives the `references` by which the runs can be forked, and `shorten` for the paths of documents.
    """
    runs = [
        run_view(_with_sources(recording, shorten), MAX_WHOLE_REQUESTS_CHARACTERS, reference)
        for recording, reference in zip(recordings, references or [""] * len(recordings), strict=True)
    ]
    is_a_fork = len(runs) == 2 and recordings[1].start.parent == recordings[0].start.run_id
    sides = [t("The original"), t("The fork")] if is_a_fork else []
    results = results or (list(map(_result_of, recordings)) if len(runs) > 1 else ())
    if sides:
        results = [replace(result, row=side) for result, side in zip(results, sides, strict=True)]
    return {"runs": runs, "table": comparison_table(results) if len(runs) > 1 else None, "sides": sides}


def _with_sources(recording: Recording, shorten: Callable[[str], str]) -> Recording:
    def shortened(found: Retrieved) -> Retrieved:
        return replace(found, items=[item | {"source": shorten(item["source"])} for item in found.items])

    return replace(
        recording, events=[shortened(one) if isinstance(one, Retrieved) else one for one in recording.events]
    )


def _result_of(recording: Recording) -> Result:
    response, start = tally_of(recording).response, recording.start
    result = Result.of(response, Row(start.agent, start.agent, models_of(recording)))
    if start.expected is None:
        return result
    verdict = verdict_on(response.answer, start.expected, question=start.task) if response.ok else Verdict(False)
    return result.graded(verdict, scorer_for(start.expected))


def run_view(recording: Recording, room: int, reference: str = "") -> Json:
    """`room` is the number of characters that its whole requests may take."""
    tally = tally_of(recording)
    narrator = Narrator(verbose=False)
    rows = _rows(recording, tally.response.seconds or 1, room)
    return {
        "start": recording.start,
        "models": models_of(recording),
        "response": tally.response,
        "ending": recording.end and recording.end.stop_reason,
        "sources": source_lines(tally),
        "totals": totals(tally),
        "lines": [line for event in recording.events for line in narrator.lines(event)],
        "rows": rows,
        "pictures": Pictures(recording.events),
        "reference": reference,
        "files": [],  # those that the served page can open
        "most_tokens": max((sum(row.tokens) for row in rows), default=0) or 1,
    }


def _rows(recording: Recording, seconds: float, room: int) -> list[_Row]:
    rows = []
    before: Call | None = None
    for call in calls_by_place(recording.events).values():
        began, took = call.request.at, (call.outcome.at if call.outcome else seconds) - call.request.at
        row = _Row("", isinstance(call.request, ModelRequest), 100 * began / seconds, 100 * took / seconds, took)
        if isinstance(call.request, ToolRequest):
            row.title = call.request.name
            row.new = [Line(t("Arguments"), json.dumps(call.request.arguments, ensure_ascii=False), "action")]
            row.replies = [Line(t("Result"), getattr(call.outcome, "result", t("unfinished")), "good")]
        elif row.is_model:
            row.title, row.number = t("Model call {number}", number=call.number), call.number
            _fill_in_model_call(row, before, call)
            row.bodies = [
                json.dumps(sent.body, ensure_ascii=False, indent=2) for sent in call.all(WireRequest) if room > 0
            ]
            before, room = call, room - sum(map(len, row.bodies))
        else:
            continue
        rows.append(row)
    return rows


def _fill_in_model_call(row: _Row, before: Call | None, call: Call) -> None:
    replies, usage = call.all(WireReply), call.usage
    row.tokens = usage.cached_tokens, max(0, usage.input_tokens - usage.cached_tokens), usage.output_tokens
    row.kept, new = whats_new(before, call)
    row.new, row.replies = list(map(message_line, new)), [message_line(reply.message) for reply in replies]
    row.replies += [Line(t("failed"), failure.error, "bad") for failure in call.all(Failure)]
