"""An experiment as a file to share: a spreadsheet of marks, or one HTML page."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from statistics import fmean
from string import ascii_letters

from lab.evaluation.experiment import Experiment
from lab.evaluation.result import Result
from lab.evaluation.summary import Summary, grid_of
from lab.report import tables
from lab.report.export import MAX_WHOLE_REQUESTS_CHARACTERS, check_target, run_view
from lab.report.html import templates
from lab.report.pictures import difference
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.record.run_file import read_run
from runtime.record.run_store import RunStore
from runtime.text.spreadsheet import as_csv
from runtime.text.strings import money, one_line

MAX_TRACES = 1000  # on one page; the other runs show only their answer
_ENDINGS = (".html", ".htm", ".csv")
MARKS = {"right": "✓", "wrong": "✗", "unscored": "?", "failed": "!"}


def check_output(path: Path, tasks: Path | None = None) -> None:
    if path.suffix.lower() not in _ENDINGS:
        raise UsageError(t("Give a name that ends in .html or .csv, not {path}.", path=path))
    check_target(path, _ENDINGS)
    if tasks and tasks.resolve() == path.resolve():
        raise UsageError(t("That would overwrite the tasks in {path}. Give another name.", path=path))


def write_experiment(experiment: Experiment, path: Path, runs: RunStore) -> None:
    if path.suffix.lower() == ".csv":
        lines = _marks(experiment) if experiment.kind == "evaluation" else _answers(experiment)
        path.write_bytes(as_csv(lines))
    else:
        path.write_text(_page(experiment, runs), encoding="utf-8")


def _answers(experiment: Experiment) -> list[list[object]]:
    """A line for each run of a comparison."""
    names = ["row", "agent", "model", "sample", "answer", *(["extracted", "correct"] if experiment.is_scored else [])]
    names += ["stop_reason", "requests", "tool_calls", "tokens", "seconds", "cost", "run_id"]
    return [list(names), *([getattr(result, name) for name in names] for result in experiment.results)]


def _marks(experiment: Experiment) -> list[list[object]]:
    """A line for each row: its figures, and then its score and its answer for each task."""
    figures = ["row", "agent", "model", "prompts", "accuracy", "correct", "runs", "unscored", "errors", "against"]
    figures += ["difference", "verdict", "p_adjusted", "spread", "agreement", "requests_per_task", "tokens_per_task"]
    figures += ["seconds_per_task", "cost", "pass_k"]
    of_tasks = [f"{task.id} {part}" for task in experiment.tasks for part in ("score", "answer")]
    lines: list[list[object]] = [[*figures, "interval_low", "interval_high", "judge", "first_error", *of_tasks]]
    for row, summary in zip(experiment.rows, experiment.summaries(), strict=True):
        grid = grid_of(row, experiment.results, experiment.repeat)
        error = next((run.answer for task in grid for run in task if run.failed), "")
        line = [*(getattr(summary, name) for name in figures), *summary.interval, experiment.judge, error]
        for task in grid:
            line += [fmean(run.correct for run in task), " | ".join(map(_brief, task))]
        lines.append(line)
    return lines


def _brief(result: Result) -> str:
    if result.failed or result.unscored:
        return t("failed") if result.failed else t("unscored")
    return one_line(result.extracted or tables.verdict(result), 60)


def _page(experiment: Experiment, runs: RunStore) -> str:
    stored = runs.by_id()
    runs_made = (one for result in experiment.results for one in result.turns or [result])
    ids = [one.run_id for one in runs_made if one.run_id in stored][:MAX_TRACES]
    traced, room = set(ids), 2 * MAX_WHOLE_REQUESTS_CHARACTERS // max(1, len(ids))

    def view_of(run_id: str) -> object:
        with suppress(UsageError):  # a damaged run file should not cost the whole report
            return run_id in traced and run_view(read_run(stored[run_id]), room)
        return None

    return templates().get_template("experiment.html").render(figures_of(experiment), view_of=view_of)


def figures_of(experiment: Experiment) -> dict[str, object]:
    """What `figures.html` shows: the tables, the chart and the grid."""
    summaries = experiment.summaries()
    by_row = [grid_of(row, experiment.results, experiment.repeat) for row in experiment.rows]
    return {
        "experiment": experiment,
        "tables": tables.summary_tables(summaries),
        "notes": tables.notes(experiment, summaries),
        "plot": Plot(summaries),
        "grid": list(zip(experiment.tasks, zip(*by_row, strict=True), strict=True)),
        "changes": [(one, difference(one.usual, one.text)) for one in experiment.changed_prompts],
        "marks": MARKS,
        "outcome": tables.outcome,
        "verdict": tables.verdict,
        "brief": _brief,
    }


@dataclass(frozen=True)
class Point:
    summary: Summary
    mark: str
    across: float  # from 0 to 1


class Plot:
    """Accuracy against cost. The cost is money if every row has a price, and otherwise tokens."""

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
