"""What stands under the forms of Compare and Evaluate: the work in progress, a stored result, or the list of them."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from lab.evaluation.experiment import Experiment, ExperimentStore, read_experiment
from lab.report.experiment_export import MARKS, figures_of, write_experiment
from lab.report.tables import comparison_table, outcome
from runtime.errors import UsageError
from runtime.record.run_store import RunStore
from runtime.sources import environment
from web.exchange import Name
from web.page.jobs import Job, SharedJobs
from web.page.rendering import fragment
from web.page.run_view import RunView
from web.page.views.begun import begun_in, drop
from web.replies import inert_file

router = APIRouter(prefix="/experiments")

EXPERIMENTS_LISTED = 30
COLUMNS_SHOWN = 24

View = Literal["compare", "evaluate"]
Id = Annotated[str, Query(pattern="^([0-9a-f]{10})?$")]


def keep(job: Job, experiment: Experiment) -> None:
    _store().save(experiment)
    job.send("go", address=f"#{job.view}?id={experiment.id}")


@router.get("/export")
def export(id: Id, ending: Literal["html", "csv"]) -> Response:
    experiment = read_experiment(_store().find(id))
    with tempfile.TemporaryDirectory() as folder:
        write_experiment(
            experiment, file := Path(folder, f"{experiment.kind}-{id}.{ending}"), RunStore(environment.home())
        )
        return inert_file(file.name, file.read_bytes())


@router.post("/{view}/delete")
def delete(view: View, session: Name, id: Id, jobs: SharedJobs) -> Response:
    _store().find(id).unlink()
    return show(view, session, jobs)


@router.post("/evaluate/give-up")
def give_up(session: Name, id: Id, jobs: SharedJobs) -> Response:
    drop(id)
    return show("evaluate", session, jobs)


@router.get("/{view}")
def show(view: View, session: Name, jobs: SharedJobs, id: Id = "", job: str = "") -> Response:
    if found := jobs.find(job):
        return fragment("job", job=found)
    if not id:
        live, stopped = jobs.live(session, view), begun_in(session) if view == "evaluate" else {}
        for going_on in live:
            stopped.pop(going_on.begun_id, None)
        return fragment("experiment_list", view=view, live=live, stopped=stopped, stored=_latest(view), lost=bool(job))
    if (experiment := read_experiment(_store().find(id))).kind == "evaluation":
        return fragment("evaluation", **figures_of(experiment))
    files = RunStore(environment.home()).by_id()
    views = [RunView.stored(files.get(one.run_id), one.row) for one in experiment.results[:COLUMNS_SHOWN]]
    columns = [(view, outcome(one) if one.scorer else "") for view, one in zip(views, experiment.results, strict=False)]
    table = comparison_table(experiment.results)
    return fragment("comparison", experiment=experiment, table=table, columns=columns, marks=MARKS)


def _latest(view: View) -> list[Experiment]:
    found: list[Experiment] = []
    for path in _store().paths():
        with suppress(UsageError, OSError):
            if (experiment := read_experiment(path)).kind == ("comparison" if view == "compare" else "evaluation"):
                found.append(experiment)
        if len(found) == EXPERIMENTS_LISTED:
            break
    return found


def _store() -> ExperimentStore:
    return ExperimentStore(environment.home())
