"""The runs view: a session's stored runs, and one or several of them as the HTML export shows them."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from agent.core.session import Session
from course.lessons.catalog import lesson_of_run
from lab.replay.difference import find_parting
from lab.report.export import render, report_of
from lab.report.narration import Narrator
from runtime.record.run_file import Recording, RunWriter, read_run
from runtime.record.run_store import EXTRACTION, RunStore, RunSummary, id_of, last_event, no_such_run, summarise
from runtime.sources import environment
from runtime.text.strings import as_keyword
from web.page.jobs import Job, SharedJobs
from web.page.rendering import fragment
from web.page.run_view import answer_for_a_browser, lines_for_a_browser
from web.replies import inert_file, without_commands

router = APIRouter()

RUNS_SHOWN = 50

ONE_ID = "(?:[0-9a-f]{10}|lesson-[a-z-]{1,40})"  # never a path, which commands accept
Ids = Annotated[str, Query(pattern=f"^({ONE_ID}(,{ONE_ID}){{0,19}})?$")]


class Filter(BaseModel):
    query: str = ""
    agent: str = ""
    ending: str = ""  # a stop reason, or "unfinished"
    most: Annotated[int, Field(ge=1)] = RUNS_SHOWN

    def admits(self, path: Path, run: RunSummary) -> bool:
        if self.agent not in ("", run.agent) or self.ending not in ("", run.stop_reason or "unfinished"):
            return False
        with suppress(OSError):  # deleted meanwhile
            text = as_keyword(f"{run.run_id} {run.task} {last_event(path).get('answer', '')}") if self.query else ""
            return all(word in text for word in as_keyword(self.query).split())
        return False


Filtered = Annotated[Filter, Depends()]


@router.get("/runs")
def show(session: str, wanted: Filtered, jobs: SharedJobs, ids: Ids = "", job: str = "") -> Response:
    if found := jobs.find(job):
        return fragment("job", job=found)
    return (
        report(ids, whole_view=True) if ids else _listing(session, wanted, jobs.live(session, "runs"), lost=bool(job))
    )


@router.post("/runs/delete")
def delete(session: str, run: Ids, wanted: Filtered, jobs: SharedJobs) -> Response:
    if others := [path for path in _files(run.split(",")) if summarise(path).session != Session(session).name]:
        raise no_such_run(id_of(others[0]))
    RunStore(environment.home()).delete(run.split(","))
    return show(session, wanted, jobs)


@router.get("/report")
def report(ids: Ids, whole_view: bool = False) -> Response:
    found = recordings(ids)
    values = report_of(found, references=ids.split(","), shorten=lambda source: PurePath(source).name)
    for run, recording in zip(values["runs"], found, strict=True):
        narrator, response = Narrator(verbose=False), run["response"]
        run["lines"] = [line for event in recording.events for line in lines_for_a_browser(narrator, event)]
        response.answer, response.error = answer_for_a_browser(response), without_commands(response.error or "")
        run["files"] = [] if recording.start.isolated else response.files
    parting = find_parting(*found) if len(found) == 2 else None
    return fragment("run_report", ids=ids, parting=parting, whole_view=whole_view, **values)


@router.get("/export")
def export(ids: Ids) -> Response:
    return inert_file(f"run-{'-'.join(ids.split(',')[:3])}.html", render(recordings(ids)).encode())


def recordings(ids: str) -> list[Recording]:
    lessons = {one: lesson for one in ids.split(",") if (lesson := lesson_of_run(one))}
    files = iter(_files([one for one in ids.split(",") if one not in lessons]))
    return [lessons[one].recording if one in lessons else read_run(next(files)) for one in ids.split(",")]


def _listing(session: str, wanted: Filter, live: list[Job], *, lost: bool) -> Response:
    """The run that read a turn for memories is listed under that turn. One that is still going is listed as its job."""
    runs, extractions = Session(session).runs(), defaultdict[str | None, list[RunSummary]](list)
    turns = {run.run_id for run in runs.values()}
    for path, run in list(runs.items()):
        if run.agent == EXTRACTION and run.parent in turns and EXTRACTION in path.name:
            extractions[run.parent].append(runs.pop(path))
    found = [run for path, run in runs.items() if path not in RunWriter.in_progress and wanted.admits(path, run)]
    return fragment(
        "run_list",
        runs=[(run, extractions[run.run_id]) for run in found[: wanted.most]],
        stored=turns,
        agents=sorted({run.agent for run in runs.values()} | {wanted.agent} - {""}),
        endings=sorted({run.stop_reason or "unfinished" for run in runs.values()} | {wanted.ending} - {""}),
        wanted=wanted.model_dump(),
        more=wanted.most + 4 * RUNS_SHOWN if len(found) > wanted.most else 0,
        live=live,
        lost=lost,
    )


def _files(ids: list[str]) -> list[Path]:
    stored = RunStore(environment.home()).by_id()
    if missing := [one for one in ids if one not in stored]:
        raise no_such_run(missing[0])
    return [stored[one] for one in ids]
