"""What the bot does with each event: a command, an upload, or a turn of the workspace agent."""

import asyncio
import re
import unicodedata
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from agent.core.conversation import Conversation
from agent.core.session import Session
from agent.workspace_agent import WorkspaceAgent
from runtime import terminal
from runtime.context import read_prompt
from runtime.errors import PlaygroundError, located
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.threads import in_thread
from runtime.workspace import MAX_UPLOAD_BYTES, TooLarge, too_large_to_upload
from web.exchange import exchange
from web.line.incoming import Delivery, Incoming, Message, is_new
from web.line.text import words_for_bot
from web.turns import Busy, Turns

if TYPE_CHECKING:
    from web.line.client import LineClient

HELP_WORDS = ("@help", "help", "--help", "功能", "?")
_PROMPT = re.compile(r"[@＠]prompt(?![A-Za-z0-9_])[:：]?(.*)", re.IGNORECASE | re.DOTALL)

Work = Callable[[], Awaitable[str]]  # gives the reply, which may be empty


def line_agent(session: str, prompt: str) -> WorkspaceAgent:
    setting = read_prompt(Path(__file__).parent / "prompts" / f"{prompt}.md")
    return WorkspaceAgent(session=session, setting=setting, hide_model=get_settings().hide_model is not False)


class Bot:
    def __init__(self, client: "LineClient", turns: Turns) -> None:
        self.client, self._turns = client, turns
        self._intake = asyncio.Lock()  # events keep their order, also while the bot's name is being fetched
        self._albums: dict[str, list[Message]] = {}  # by session: uploads that wait together, as one turn
        self._tasks: set[asyncio.Task[None]] = set()

    def receive(self, delivery: Delivery) -> None:
        """Returns at once, since LINE waits only two seconds."""
        for event in delivery.for_the_bot():
            self._tasks.add(task := asyncio.create_task(self._take(event, delivery.destination)))
            task.add_done_callback(self._report)

    def _report(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            terminal.show_error(f"LINE: {located(error)}")

    async def _take(self, event: Incoming, bot_id: str) -> None:
        try:
            async with self._intake:
                if not await in_thread(lambda: is_new(event)):
                    return
                work = (
                    self._work_for_upload(event.session, event.upload)
                    if event.upload
                    else await self._work_for(event, bot_id)
                )
                if not work:
                    return
                album = self._albums.pop(event.session, None)  # what comes after a message must not overtake it
                turn = self._turns.start(event.session, lambda: self._do(work, event))
                if album and event.upload:
                    self._albums[event.session] = album
        except Busy as busy:
            terminal.warn(f"LINE: {busy}")
            await self._say(event, t("I have too much to do just now. Please send that again in a moment."))
        else:
            await turn

    def _work_for_upload(self, session: str, upload: Message) -> Work | None:
        """None if it joins others that are still waiting, since an album could fill the session's queue."""
        (album := self._albums.setdefault(session, [])).append(upload)
        return None if album[1:] else partial(self._save, session, album)

    async def _work_for(self, event: Incoming, bot_id: str) -> Work | None:
        """None for what a group says among itself."""
        if (message := event.message) is None:
            return partial(_fixed, _greeting(event))
        if message.type != "text":
            return None if event.in_group else partial(_fixed, t("I can read text, pictures and files, but not that."))
        text, called = words_for_bot(message, bot_id, "")
        if not called and re.search("[@＠]", text) and (event.in_group or not _is_command(text)):
            text, called = words_for_bot(message, bot_id, await self.client.display_name())
        return partial(_reply_to, event, text) if called or not event.in_group else None

    async def _do(self, work: Work, event: Incoming) -> None:
        try:
            reply = await work()
        except Exception as error:  # the cause may name the model, an address or a path, so only the owner sees it
            terminal.show_error(f"LINE: {located(error)}")
            reply = t("Sorry, something went wrong, and I could not answer. Please try again later.")
        await self._say(event, reply)

    async def _say(self, event: Incoming, text: str) -> None:
        if not (event.in_group and event.upload):  # nobody asked the bot
            await self.client.answer(event.chat_id, event.reply_token, text)

    async def _save(self, session: str, album: list[Message]) -> str:
        if self._albums.get(session) is album:
            del self._albums[session]
        paths, refusals = [], []
        for message in album:
            try:
                paths.append(await self._download(Session(session), message))
            except TooLarge as refusal:
                terminal.warn(f"LINE: {refusal}")
                refusals.append(str(refusal))
        saved = t("I saved it as {path}. What would you like to know about it?", path=", ".join(paths))
        return "\n".join([saved] * bool(paths) + refusals[:1])

    async def _download(self, session: Session, message: Message) -> str:
        if message.file_size > MAX_UPLOAD_BYTES:
            raise too_large_to_upload()
        data = await self.client.content(message.id)
        name = message.file_name or f"image-{message.id}" + (".png" if data.startswith(b"\x89PNG") else ".jpg")
        return await in_thread(lambda: session.workspace.upload(name, data))


async def _fixed(reply: str) -> str:
    return reply


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _is_command(text: str) -> bool:
    return _plain(text) in (*HELP_WORDS, "@init", "@forget") or bool(_PROMPT.match(text))


async def _reply_to(event: Incoming, text: str) -> str:
    session = Session(name := event.session)
    if not text:
        return _greeting(event)
    if _plain(text) in HELP_WORDS:
        return _help()
    if _plain(text) == "@init":
        await in_thread(lambda: Conversation().restart(name))
        return t("A new conversation has started. I keep my memory and persona.")
    if _plain(text) == "@forget":
        await session.reset(runs=True)
        return t("I have forgotten our conversations, with my memory, persona and files.")
    if command := _PROMPT.match(text):
        session.workspace.set_persona(persona := command[1].strip())
        return t("The persona is set.") if persona else t("The persona is the default again.")

    response = await exchange(line_agent(name, "chat"), text, Conversation(resume=True))
    if response.stop_reason == "truncated" and response.answer:
        return t("Incomplete answer: {text}", text=response.answer)
    if not response.ok:
        raise PlaygroundError(response.error)
    sources = [f"[{cited['number']}] {PurePath(cited['source']).name}" for cited in response.citations]
    return "\n\n".join(filter(None, [response.answer, "\n".join(sources)]))


def _greeting(event: Incoming) -> str:
    command = "@chat help" if event.in_group else "@help"
    return t("Hello! Ask me anything. Send {command} to see what I can do.", command=command)


def _help() -> str:
    lines = [
        t("Ask me anything, or send a picture or a file. In a group, mention me or write @chat first, also for these:"),
        "",
        "@help - " + t("show these commands"),
        "@prompt " + t("TEXT: set the persona; alone, restore the default"),
        "@init - " + t("start a new conversation"),
        "@forget - " + t("clear the conversation, memory, persona and files"),
    ]
    return "\n".join(lines)
