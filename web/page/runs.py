"""The runs view: the stored runs of a session, each shown as the HTML export shows it."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response
from markupsafe import Markup

from agent.core.session import Session
from lab.report.export import render
from runtime import environment
from runtime.record.run_file import Recording, read_run
from runtime.record.run_store import RunStore, id_of, no_such_run
from web.page.rendering import fragment
from web.replies import inert_file

router = APIRouter()

RUNS_SHOWN = 50

Ids = Annotated[str, Query(pattern=r"^[0-9a-f]{10}(,[0-9a-f]{10}){0,19}$")]  # never a path, which commands accept


@router.get("/runs")
def list_runs(session: str, most: Annotated[int, Query(ge=1)] = RUNS_SHOWN) -> Response:
    runs = list(Session(session).runs(most + 1).values())
    return fragment("run_list", runs=runs[:most], more=most + 4 * RUNS_SHOWN if len(runs) > most else 0)


@router.post("/runs/delete")
def delete_runs(session: str, ids: Ids) -> Response:
    RunStore(environment.home()).delete(list(map(id_of, _files(ids))))
    return list_runs(session)


@router.get("/report")
def report(ids: Ids) -> Response:
    return fragment("run_report", ids=ids, report=Markup(render(_recordings(ids), "report.html")))


@router.get("/export")
def export(ids: Ids) -> Response:
    return inert_file("runs.html", render(_recordings(ids)).encode())


def _recordings(ids: str) -> list[Recording]:
    return list(map(read_run, _files(ids)))


def _files(ids: str) -> list[Path]:
    stored = RunStore(environment.home()).by_id()
    if missing := [one for one in ids.split(",") if one not in stored]:
        raise no_such_run(missing[0])
    return [stored[one] for one in ids.split(",")]
