"""Work that the page has started. It belongs to the server, so a reload neither stops it nor loses its trace."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field
from sse_starlette import EventSourceResponse, ServerSentEvent

from runtime.context import Approver
from runtime.errors import NotFound, PlaygroundError, UsageError, located
from runtime.events import Json
from runtime.i18n import t
from runtime.terminal import screen
from tools.approval import exactly
from web.approvals import Approvals
from web.classroom.visitors import require_budget
from web.exchange import Body
from web.feed import as_event
from web.page.rendering import html
from web.replies import without_commands
from web.turns import Turns

router = APIRouter(prefix="/jobs")

ENDED_JOBS_KEPT = 50  # for a page that asks for one a moment after its end


class Decision(Body):
    pause: str
    action: Literal["go", "free", "answer"]  # free: go on, and pause no more
    edits: dict[str, str] = Field(default_factory=dict)  # only the fields that were changed


@dataclass
class Job:
    session: str
    view: str  # where the page shows it
    title: str
    work: Callable[["Job"], Awaitable[None]]
    conversation: int = 0
    run_id: str = ""  # of a chat turn, once that has begun
    begun_id: str = ""  # of an evaluation
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_live: bool = True
    stop: Callable[[], object] = lambda: None
    on_decision: Callable[[Decision], None] | None = None  # set while it is paused

    def __post_init__(self) -> None:
        self._loop, self._events, self._news = asyncio.get_running_loop(), list[Json](), asyncio.Event()

    @property
    def address(self) -> str:
        return f"#{self.view}?job={self.id}"

    def send(self, kind: str, /, **fields: object) -> None:
        """Also from another thread."""
        with suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._add, {"type": kind, **fields})

    async def events(self) -> AsyncIterator[ServerSentEvent]:
        """From the start, for every reader."""
        sent = 0
        while not sent or self._events[sent - 1]["type"] != "done":
            while sent == len(self._events):
                await self._news.wait()
            yield as_event(self._events[sent])
            sent += 1

    def end(self, task: asyncio.Task[None]) -> None:
        self.is_live = False
        if task.cancelled():
            self.send("error", message=t("Interrupted."))
        elif isinstance(error := task.exception(), PlaygroundError | OSError):
            self.send("error", message=without_commands(str(error)))
        elif error:
            screen.show_error(located(error))
            self.send("error", message=t("The server failed. Its terminal says why."))
        self.send("done")

    def _add(self, event: Json) -> None:
        self._events.append(event)
        self._news.set()
        self._news.clear()


class Jobs:
    def __init__(self, turns: Turns, approvals: Approvals) -> None:
        self._turns, self._approvals, self._jobs = turns, approvals, dict[str, Job]()

    def approver(self, job: Job) -> Approver:
        def show(asked: Json | None) -> None:
            job.send("status", html=html("approval", asked=asked, exactly=exactly) if asked else "")

        return self._approvals.approver(job.session, show)

    def start(self, job: Job) -> Job:
        """Chat turns keep their order with the API's. Other work waits for nothing, since it may be left paused."""
        require_budget()
        task = self._turns.start(job.session if job.view == "chat" else f"({job.id})", lambda: job.work(job))
        task.add_done_callback(job.end)
        job.stop, self._jobs[job.id] = task.cancel, job
        for ended in [one for one in self._jobs.values() if not one.is_live][:-ENDED_JOBS_KEPT]:
            del self._jobs[ended.id]
        return job

    def live(self, session: str, view: str) -> list[Job]:
        return [job for job in list(self._jobs.values()) if job.is_live and (job.session, job.view) == (session, view)]

    def find(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def require(self, job_id: str) -> Job:
        if not (job := self.find(job_id)):
            raise NotFound(t("That work is over, or the server has been restarted. What it finished is stored."))
        return job


async def _of_the_app(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs()
    return jobs


SharedJobs = Annotated[Jobs, Depends(_of_the_app)]


@router.get("/{job_id}")
async def watch(job_id: str, jobs: SharedJobs) -> Response:
    return EventSourceResponse(jobs.require(job_id).events(), sep="\n", shutdown_grace_period=3)


@router.post("/{job_id}/stop")
async def stop(job_id: str, jobs: SharedJobs) -> None:
    jobs.require(job_id).stop()


@router.post("/{job_id}/again")
async def again(job_id: str, jobs: SharedJobs) -> Json:
    old = jobs.require(job_id)
    new = old if old.is_live else jobs.start(Job(old.session, old.view, old.title, old.work, begun_id=old.begun_id))
    return {"address": new.address}


@router.post("/{job_id}/decide")
async def decide(job_id: str, decision: Decision, jobs: SharedJobs) -> Json:
    if not (on_decision := jobs.require(job_id).on_decision):
        raise UsageError(t("The run has gone on since then."))
    on_decision(decision)
    return {}
