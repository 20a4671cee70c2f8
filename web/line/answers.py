"""What the bot answers to a text: a command's result, or a turn of the workspace agent."""

import re
import unicodedata
from pathlib import Path, PurePath

from agent.core.conversation import Conversation
from agent.core.session import Session
from agent.workspace_agent import WorkspaceAgent
from runtime.context import Approver, read_prompt
from runtime.errors import PlaygroundError
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.threads import in_thread
from web.exchange import exchange, served_tools
from web.line.incoming import Incoming

_PROMPT = re.compile(r"[@＠]prompt(?![A-Za-z0-9_])[:：]?(.*)", re.IGNORECASE | re.DOTALL)


def line_agent(session: str, prompt: str) -> WorkspaceAgent:
    setting = read_prompt(Path(__file__).parent / "prompts" / f"{prompt}.md")
    return WorkspaceAgent(
        session=session, setting=setting, tool_names=served_tools(), hide_model=get_settings().hide_model is not False
    )


def is_command(text: str) -> bool:
    return _plain(text) in _COMMANDS or bool(_PROMPT.match(text))


async def reply_to(event: Incoming, text: str, approver: Approver) -> str:
    session = Session(event.session)
    if not text:
        return greeting(event)
    if command := _COMMANDS.get(_plain(text)):
        return await command(session)
    if found := _PROMPT.match(text):
        session.workspace.set_persona(persona := found[1].strip())
        return t("The persona is set.") if persona else t("The persona is the default again.")
    return await _take_turn(session, text, approver)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


async def _take_turn(session: Session, text: str, approver: Approver) -> str:
    response = await exchange(line_agent(session.name, "chat"), text, Conversation(resume=True), approver)
    if response.stop_reason == "truncated" and response.answer:
        return t("Incomplete answer: {text}", text=response.answer)
    if not response.ok:
        raise PlaygroundError(response.error)
    sources = [f"[{cited['number']}] {PurePath(cited['source']).name}" for cited in response.citations]
    return "\n\n".join(filter(None, [response.answer, "\n".join(sources)]))


def greeting(event: Incoming) -> str:
    command = "@chat help" if event.in_group else "@help"
    return t("Hello! Ask me anything. Send {command} to see what I can do.", command=command)


async def _help(session: Session) -> str:
    lines = [
        t("Ask me anything, or send a picture or a file. In a group, mention me or write @chat first, also for these:"),
        "",
        "@help - " + t("show these commands"),
        "@prompt " + t("TEXT: set the persona; alone, restore the default"),
        "@init - " + t("start a new conversation"),
        "@forget - " + t("clear the conversation, memory, persona and files"),
    ]
    return "\n".join(lines)


async def _start_anew(session: Session) -> str:
    await in_thread(lambda: Conversation().restart(session.name))
    return t("A new conversation has started. I keep my memory and persona.")


async def _forget(session: Session) -> str:
    await session.reset(runs=True)
    return t("I have forgotten our conversations, with my memory, persona and files.")


_COMMANDS = {"@init": _start_anew, "@forget": _forget, **dict.fromkeys(("@help", "help", "--help", "功能", "?"), _help)}
