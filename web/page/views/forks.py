"""Going on from one model call of a stored run, and starting a new run that pauses at each call."""

from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from agent.registry import agent_class
from course.lessons.props import set_up_for
from lab.replay.calls import model_call, unseen_results
from lab.replay.fork import Changes, fork
from lab.replay.rewording import Rewordings
from llm.profiles import client_and_model
from rag.rag_store import DEFAULT_KB
from runtime.events import Json, ModelRequest, ToolRequest, ToolResult
from runtime.threads import in_thread
from web.exchange import Body, Name, Prompt, served_tools
from web.page.jobs import Job, SharedJobs
from web.page.models import checked_model
from web.page.pausing import PausingSeam, editable, numbered
from web.page.rendering import fragment
from web.page.run_view import LiveRunView
from web.page.views.runs import ONE_ID, recordings

router = APIRouter()


class Fork(Body):
    run: Annotated[str, Field(pattern=f"^{ONE_ID}$")]
    at: int
    model: str = ""
    paused: bool = False
    edits: dict[str, str] = Field(default_factory=dict)


class Step(Body):
    prompt: Prompt
    agent: str
    tools: str = ""
    model: str = ""


@router.get("/fork")
def form(run: Annotated[str, Query(pattern=f"^{ONE_ID}$")], at: int) -> Response:
    (recording,) = recordings(run)
    call = model_call(recording, at)
    assert isinstance(call.request, ModelRequest)
    results = [
        (one.number, one.request.name, one.outcome.result)
        for one in unseen_results(recording, call)
        if isinstance(one.request, ToolRequest) and isinstance(one.outcome, ToolResult)
    ]
    sent = list(Rewordings.of(call).applied(call.request).messages)
    if results and sent[-len(results) :] != list(call.request.messages)[-len(results) :]:
        results = []  # they were reworded on their way, so the messages are what counts
    messages = editable(sent)
    while results and messages[-1]["role"] == "tool":  # these are the results, which have fields of their own
        messages.pop()
    return fragment("fork", run=run, at=at, task=recording.start.task, messages=messages, results=results)


@router.post("/fork")
async def start_fork(session: Name, asked: Fork, jobs: SharedJobs) -> Json:
    (recording,) = await in_thread(lambda: recordings(asked.run))
    messages, results = numbered(asked.edits, "message"), numbered(asked.edits, "result")
    changes = Changes(checked_model(asked.model) or None, messages=messages, results=results)
    set_up_for(recording)

    async def work(job: Job) -> None:
        then, approver = PausingSeam(job) if asked.paused else None, jobs.approver(job)
        with closing(LiveRunView(job.send, recording.start.agent)) as view:
            response = await fork(recording, asked.at, changes, listeners=[view], approver=approver, then=then)
        job.send("go", address=f"#runs?ids={asked.run},{response.run_id}")

    return {"address": jobs.start(Job(session, "runs", recording.start.task, work)).address}


@router.post("/step")
async def start_paused(session: Name, asked: Step, jobs: SharedJobs, kb: Name = DEFAULT_KB) -> Json:
    llm, model = client_and_model(checked_model(asked.model) or None)
    tools = served_tools(asked.tools)
    agent = agent_class(asked.agent)(llm=llm, model=model, session=session, knowledge_base=kb, tool_names=tools)

    async def work(job: Job) -> None:
        seam, approver = PausingSeam(job), jobs.approver(job)
        with closing(LiveRunView(job.send, agent.name)) as view:
            response = await agent.execute(asked.prompt, listeners=[view], seam=seam, approver=approver)
        job.send("go", address=f"#runs?ids={response.run_id}")

    return {"address": jobs.start(Job(session, "runs", asked.prompt, work)).address}
