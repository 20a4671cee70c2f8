"""The chat view: a turn as it happens, earlier conversations, and the session's files and persona."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from agent.core.conversation import Conversation
from agent.core.session import Session, all_sessions
from agent.registry import agent_class
from memory.keeper import get_memory_keeper
from memory.views import decision_text
from rag.rag_store import DEFAULT_KB, get_rag_store
from rag.sharing import shared_names
from runtime.errors import UsageError
from runtime.events import Event, Json, MemoryDecision, RunStart
from runtime.record.run_file import read_run
from runtime.record.run_store import RunStore, summarise
from runtime.sources import environment
from runtime.threads import in_thread
from web.exchange import Body, Name, Prompt, exchange, served_tools
from web.page.jobs import Job, SharedJobs
from web.page.models import suggested_models
from web.page.rendering import fragment, html
from web.page.run_view import LiveRunView, RunView
from web.replies import without_commands

router = APIRouter()

TURNS_SHOWN = 30

RowId = Annotated[int, Field(ge=0, lt=2**63)]


class Message(Body):
    prompt: Prompt
    agent: str
    conversation: RowId = 0  # 0 begins a new one


class Persona(Body):
    text: str = ""


@router.post("/chat")
async def chat(session: str, message: Message, jobs: SharedJobs, kb: str = DEFAULT_KB) -> Json:
    agent = agent_class(message.agent)(session=session, knowledge_base=kb, tool_names=served_tools())
    conversation = Conversation()
    await in_thread(lambda: conversation.reopen(agent.session, message.conversation))
    number = conversation.current(agent.session) or await in_thread(lambda: conversation.restart(agent.session))

    async def work(job: Job) -> None:
        def note_the_attempt(event: Event) -> None:
            if isinstance(event, RunStart):
                job.run_id = event.run_id
                conversation.note_attempt(agent.session, event.run_id)

        with closing(LiveRunView(job.send, agent.name)) as view:
            await exchange(agent, message.prompt, conversation, jobs.approver(job), [note_the_attempt, view])

    job = jobs.start(Job(agent.session, "chat", message.prompt, work, number))
    return {"conversation": number, "html": html("live_turn", job=job)}


@router.get("/conversation")
def conversation(session: str, jobs: SharedJobs, id: RowId | None = None, everything: bool = False) -> Response:
    """With no `id`, the latest. It has the turns that failed or were stopped too, though no agent is shown those."""
    found, files = Session(session), RunStore(environment.home()).by_id()
    number = next((one["id"] for one in found.conversations()), 0) if id is None else id
    live = [job for job in jobs.live(found.name, "chat") if job.conversation == number]
    turns = [turn for turn in found.turns(number, attempts=True) if turn["run_id"] not in (job.run_id for job in live)]
    shown = turns if everything else turns[-TURNS_SHOWN:]
    views = [(turn, RunView.stored(files.get(turn["run_id"]))) for turn in shown]
    return fragment("conversation", id=number, turns=views, earlier=len(turns) - len(shown), live=live)


@router.get("/remembered")
def remembered(session: Name, ids: Annotated[str, Query(max_length=20_000)]) -> Json:
    """What was decided about memories after each of these turns. While `is_reading`, more may come."""
    is_reading, turns = get_memory_keeper().is_reading(session), {}
    for turn, path in RunStore(environment.home()).extractions_of(ids.split(",")).items():
        with suppress(UsageError, OSError):
            if (recording := read_run(path)).end:
                decisions = [event for event in recording.events if isinstance(event, MemoryDecision)]
                turns[turn] = html("remembered", lines=[without_commands(decision_text(one)) for one in decisions])
    return {"turns": turns, "is_reading": is_reading}


@router.get("/sidebar")
def sidebar(session: str) -> Response:
    found, files = Session(session), RunStore(environment.home()).by_id()
    listed = [one | {"opening": one["opening"] or _task_of(files.get(one["attempt"]))} for one in found.conversations()]
    return fragment("sidebar", conversations=[one for one in listed if one["opening"]], files=found.files())


@router.get("/names")
def names() -> Json:
    return {
        "sessions": [one.id for one in all_sessions()],
        "knowledge_bases": [*get_rag_store().names(), *shared_names()],
        "models": suggested_models(),
    }


@router.get("/persona")
def persona(session: str, saved: bool = False) -> Response:
    return fragment("persona", session=Session(session).name, persona=Session(session).workspace.persona(), saved=saved)


@router.post("/persona")
def set_persona(session: str, given: Persona) -> Response:
    Session(session).workspace.set_persona(given.text)
    return persona(session, saved=True)


def _task_of(path: Path | None) -> str:
    with suppress(UsageError, OSError):
        return summarise(path).task[:200] if path else ""
    return ""
