"""The REST routes under /agent. The docstrings are their descriptions at /docs."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Request, Response, UploadFile
from pydantic import Field

from agent.core.agent import Agent
from agent.core.conversation import Conversation
from agent.core.response import AgentResponse
from agent.core.session import Session, SessionSummary, all_sessions
from agent.registry import AGENTS, agent_class
from lab.selftest import CASES, selftest, summary_of
from runtime.context import Approver
from runtime.errors import UsageError
from runtime.events import Json, Listener
from runtime.i18n import t
from runtime.threads import in_thread
from runtime.workspace.folder import FileInfo
from runtime.workspace.paths import checked_path
from web.approvals import WAIT_SECONDS, SharedApprovals
from web.classroom.visitors import require_budget
from web.exchange import Body, Prompt, exchange, served_tools
from web.feed import Feed
from web.relay import Relay
from web.replies import SafeJson, inert_file
from web.turns import SharedTurns

router = APIRouter(prefix="/agent")


class RunRequest(Body):
    prompt: Prompt
    session_id: str | None = Field(None, description="Left out, a new session is made.", examples=["demo"])
    resume: bool = Field(True, description="Continue the session's latest conversation.")
    agent: str = Field("workspace", json_schema_extra={"enum": list(AGENTS)})
    approval_seconds: float | None = Field(
        None, ge=0, le=3600, description=f"How long a call waits for approval: {WAIT_SECONDS} in a stream, else 0."
    )

    def make_agent(self) -> Agent:
        require_budget()
        session = secrets.token_hex(8) if self.session_id is None else self.session_id
        return agent_class(self.agent)(session=session, tool_names=served_tools())

    async def run(self, agent: Agent, approver: Approver, listeners: Sequence[Listener] = ()) -> AgentResponse:
        conversation = Conversation(resume=True)
        if not self.resume:
            await in_thread(lambda: conversation.restart(agent.session))
        return await exchange(agent, self.prompt, conversation, approver, listeners)


@dataclass
class RunResult(AgentResponse):
    """`cost` is there only when the prices are set."""

    session_id: str = ""


class SelftestRequest(Body):
    cases: list[Annotated[str, Field(json_schema_extra={"enum": list(CASES)})]] | None = None


@router.post("/run", response_model=RunResult)
async def run(asked: RunRequest, request: Request, turns: SharedTurns, approvals: SharedApprovals) -> Response:
    """Run one turn. A run that fails is returned too: check `stop_reason`."""
    agent = asked.make_agent()
    approver = approvals.approver(agent.session, lambda _: None, asked.approval_seconds or 0)
    response = await turns.while_connected(request, agent.session, lambda: asked.run(agent, approver))
    if not response.ok:
        require_budget()
    return SafeJson(response.to_json() | {"session_id": agent.session})


@router.post("/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def stream(asked: RunRequest, turns: SharedTurns, approvals: SharedApprovals) -> Response:
    """The same as server-sent events. It ends with `result` or `error`, and then `done`."""
    agent, feed = asked.make_agent(), Feed()
    seconds = WAIT_SECONDS if asked.approval_seconds is None else asked.approval_seconds
    approver = approvals.approver(agent.session, lambda one: feed.send("approval", **one) if one else None, seconds)

    async def work() -> None:
        response = await asked.run(agent, approver, [Relay(feed.send, agent.session)])
        result = response.to_json() | {"session_id": agent.session}
        feed.send("result", **result) if response.ok else feed.send("error", message=response.error, **result)

    return feed.of(turns.start(agent.session, work))


@router.post("/selftest")
async def run_selftest(request: Request, turns: SharedTurns, asked: SelftestRequest | None = None) -> Json:
    """Try the configured model on all the cases, or on those named."""
    require_budget()
    cases = asked.cases if asked else None
    return summary_of(await turns.while_connected(request, "(selftest)", lambda: selftest(cases)))


@router.get("/sessions")
def list_sessions() -> list[SessionSummary]:
    return all_sessions()


@router.get("/sessions/{id}/files")
def list_files(id: str) -> list[FileInfo]:
    return Session(id).require().files()


@router.get("/sessions/{id}/file", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def read_file(id: str, path: str) -> Response:
    """A file of the session's workspace, as a download."""
    session, name = Session(id), checked_path(path)
    session.require().refresh_memory_view()
    return inert_file(PurePosixPath(name).name, session.workspace.read(name))


@router.post("/sessions/{id}/files")
async def upload(id: str, file: UploadFile, request: Request) -> Json:
    """Add a file to `uploads/`. A name that is taken gets a number."""
    if len((await request.form()).getlist("file")) > 1:
        raise UsageError(t("Send one file in each request."))
    session, data = Session(id), await file.read()
    return {"path": await in_thread(lambda: session.workspace.upload(file.filename or "", data)), "size": len(data)}


@router.delete("/sessions/{id}")
async def delete_session(id: str, turns: SharedTurns) -> Json:
    """Once its earlier turns have ended, delete its conversations, memories, persona, files and runs."""
    session = Session(id)

    async def delete() -> None:
        await (await in_thread(session.require)).reset(runs=True)

    await turns.finish(session.name, delete)
    return {"deleted": session.name}
