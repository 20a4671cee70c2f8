"""`experiments ...`: the stored comparisons and evaluations."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from console.commands.lab import Against, Output
from console.commands.options import Latest
from runtime import clock
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources import environment
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson
from runtime.text.strings import one_line

if TYPE_CHECKING:
    from lab.evaluation.experiment import ExperimentStore

app = Typer(help="List and reopen earlier comparisons and evaluations.")

Id = Annotated[str, Argument(metavar="ID", help="An experiment's id, the start of it, or `last`.")]


def _store() -> "ExperimentStore":
    from lab.evaluation.experiment import ExperimentStore

    return ExperimentStore(environment.home())


@app.command("list")
def list_experiments(limit: Latest = None, as_json: AsJson = False) -> None:
    """List the latest comparisons and evaluations."""
    from lab.evaluation.experiment import read_experiment

    found = []
    for path in _store().paths()[: limit or (None if as_json else 20)]:
        try:
            found.append(read_experiment(path))
        except UsageError as error:
            screen.warn(str(error))
    if as_json:
        screen.show_json([one.heading() | {"rows": [row.name for row in one.rows]} for one in found])
    elif found:
        rows = [
            (
                one.id,
                clock.local_time(one.finished_at),
                one_line(one.title, 40),
                len(one.tasks),
                one_line(", ".join(row.name for row in one.rows), 60),
            )
            for one in found
        ]
        screen.show_table([t("Experiment"), t("Finished"), t("Task"), t("Tasks"), t("Agent")], rows)
    else:
        screen.say(t("There are no experiments yet. Run `playground compare` or `playground eval` first."))


@app.command()
def show(
    experiment: Id,
    against: Against = None,
    output: Output = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show each run's verdict, and the answer that it rests on.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show an experiment again. No model is called."""
    from console.experiment_view import save_as, show_experiment
    from lab.evaluation.experiment import read_experiment
    from lab.report.experiment_export import check_output

    stored = read_experiment(_store().find(experiment))
    stored = replace(stored, against=against or stored.against)
    if output:
        check_output(output)
    screen.show_json(stored.to_json()) if as_json else show_experiment(stored, verbose=verbose)
    if output:
        save_as(stored, output)


@app.command()
def delete(experiment: Id) -> None:
    """Delete an experiment. Its runs stay."""
    from runtime.record.run_store import id_of

    (path := _store().find(experiment)).unlink()
    screen.say(t("Deleted: {ids}", ids=id_of(path)))
