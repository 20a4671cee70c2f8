"""Showing a finished comparison or evaluation, new or stored."""

from pathlib import Path

from lab.evaluation.experiment import Experiment
from lab.report import tables
from lab.report.experiment_export import write_experiment
from lab.report.export import write_page
from runtime.i18n import t
from runtime.record.run_store import RunStore
from runtime.sources import environment
from runtime.terminal import screen

_WIDE_TERMINAL = 120
_FAILED_CHECKS_SHOWN = 10


def show_experiment(experiment: Experiment, *, verbose: bool = False) -> None:
    if experiment.kind == "comparison":
        _show_answers(*tables.comparison_table(experiment.results))
        if not (experiment.is_scored and (experiment.repeat > 1 or experiment.against)):
            return
    summaries = experiment.summaries()
    for table in tables.summary_tables(summaries):
        screen.show_result("")
        screen.show_table(*table)
    headings, rows = tables.results_table(experiment) if verbose else tables.failed_checks(experiment)
    if experiment.kind == "evaluation" and rows:
        screen.show_result("")
        screen.show_table(headings, rows if verbose else rows[:_FAILED_CHECKS_SHOWN])
        if len(rows) > _FAILED_CHECKS_SHOWN and not verbose:
            screen.say(t("`playground experiments show {id} -v` lists every run.", id=experiment.id), "dim")
    for note in tables.notes(experiment, summaries):
        screen.say(note, "dim")


def _show_answers(headings: list[str], rows: list[list[str]]) -> None:
    """In a narrow terminal the answers have no room beside the figures, and go above them."""
    if screen.console(results=True).width < _WIDE_TERMINAL:
        texts = 3 if t("Verdict") in headings else 2
        screen.show_table(headings[:texts], [row[:texts] for row in rows])
        screen.show_result("")
        headings, *rows = ([row[0], *row[texts:]] for row in (headings, *rows))
    screen.show_table(headings, rows)


def save_as(experiment: Experiment, path: Path) -> None:
    runs = RunStore(environment.home())
    if experiment.kind == "comparison" and path.suffix.lower() != ".csv":
        results = experiment.results
        write_page([runs.open(result.run_id) for result in results], path, results)
    else:
        write_experiment(experiment, path, runs)
    screen.say(t("Saved to {path}.", path=path))
