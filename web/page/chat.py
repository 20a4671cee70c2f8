"""The chat view: a turn as it happens, earlier conversations, and the session's files and persona."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Response
from markupsafe import Markup
from pydantic import Field

from agent.core.conversation import Conversation
from agent.core.session import Session, all_sessions
from agent.registry import agent_class
from rag.rag_store import DEFAULT_KB, get_rag_store
from runtime import environment
from runtime.errors import UsageError
from runtime.events import Json
from runtime.record.run_file import read_run
from runtime.record.run_store import RunStore
from runtime.threads import in_thread
from web.exchange import Body, Prompt, exchange
from web.feed import Feed
from web.page.markdown import to_html
from web.page.rendering import fragment
from web.page.run_view import LiveRunView, RunView
from web.turns import SharedTurns

router = APIRouter()

TURNS_SHOWN = 30

RowId = Annotated[int, Field(ge=0, lt=2**63)]


class Message(Body):
    prompt: Prompt
    agent: str
    kb: str = DEFAULT_KB
    conversation: RowId = 0  # 0 begins a new one


class Persona(Body):
    text: str


@router.post("/chat")
async def chat(session: str, message: Message, turns: SharedTurns) -> Response:
    agent, feed = agent_class(message.agent)(session=session, knowledge_base=message.kb), Feed()

    async def work() -> None:
        conversation, view = Conversation(), LiveRunView(feed.send, agent.name)
        await in_thread(lambda: conversation.reopen(agent.session, message.conversation))
        await exchange(agent, message.prompt, conversation, [view])
        view.finish()
        feed.send("conversation", id=conversation.current(agent.session) or 0)

    return feed.of(turns.start(agent.session, work))


@router.get("/conversation")
def conversation(session: str, id: RowId | None = None, everything: bool = False) -> Response:
    """With no `id`, the latest."""
    found = Session(session)
    number = next((one["id"] for one in found.conversations()), 0) if id is None else id
    turns = found.turns(number)
    shown = turns if everything else turns[-TURNS_SHOWN:]
    files = RunStore(environment.home()).by_id()
    for turn in shown:
        turn["html"] = None
        with suppress(KeyError, UsageError, OSError):  # its run has been deleted, so there is only the answer
            view = RunView()
            for event in read_run(files[turn["run_id"]]).events:
                view(event)
            turn["html"] = Markup(view.html())
    return fragment("conversation", id=number, turns=shown, earlier=len(turns) - len(shown), to_html=to_html)


@router.get("/sidebar")
def sidebar(session: str) -> Response:
    found = Session(session)
    return fragment(
        "sidebar",
        session=found.name,
        conversations=[one for one in found.conversations() if one["turns"]],
        files=found.files(),
        persona=found.workspace.persona(),
    )


@router.get("/names")
def names() -> Json:
    return {"sessions": [one.id for one in all_sessions()], "knowledge_bases": get_rag_store().names()}


@router.post("/persona")
def set_persona(session: str, persona: Persona) -> Response:
    Session(session).workspace.set_persona(persona.text)
    return sidebar(session)
