"""The bot's intake: each event is taken once and in order, and becomes a turn of its chat's session."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from agent.core.session import Session
from runtime.errors import PlaygroundError, located
from runtime.events import Choice, Question
from runtime.i18n import t
from runtime.terminal import screen
from runtime.threads import in_thread
from runtime.workspace.folder import MAX_UPLOAD_BYTES, TooLarge, too_large_to_upload
from tools.approval import choice_in, in_words
from web.approvals import WAIT_SECONDS
from web.line.answers import greeting, is_command, reply_to
from web.line.incoming import Delivery, Incoming, Message, is_new, mark_answered, unanswered
from web.line.text import words_for_bot
from web.turns import Busy, Stopping, Turns

if TYPE_CHECKING:
    from web.line.client import LineClient

Work = Callable[[], Awaitable[str]]  # gives the reply, which may be empty
Turn = asyncio.Task[None]


class Bot:
    def __init__(self, client: "LineClient", turns: Turns) -> None:
        self.client, self._turns = client, turns
        self._intake = asyncio.Lock()  # events keep their order, also while the bot's name is being fetched
        self._albums: dict[str, tuple[list[Message], Turn]] = {}  # by session: uploads that wait as one turn
        self._asked: dict[tuple[str, str], asyncio.Future[Choice]] = {}  # by session and by who is asked
        self._tasks: set[asyncio.Task[None]] = set()

    def receive(self, delivery: Delivery) -> None:
        """Returns at once, since LINE waits only two seconds."""
        for event in delivery.for_the_bot():
            self._take_up(event, is_resumed=False)

    def resume(self) -> None:
        for event in unanswered():
            self._take_up(event, is_resumed=True)

    def _take_up(self, event: Incoming, *, is_resumed: bool) -> None:
        self._tasks.add(task := asyncio.create_task(self._take(event, is_resumed)))
        task.add_done_callback(self._report)

    def _report(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            screen.show_error(f"LINE: {located(error)}")

    async def _take(self, event: Incoming, is_resumed: bool) -> None:
        """If the server stops meanwhile, this is cancelled, and the event stays stored for the next start."""
        try:
            async with self._intake:
                if not (is_resumed or await in_thread(lambda: is_new(event))):
                    return
                turn = await self._start(event)
            if turn:
                await turn
        except Stopping:
            return
        except Busy as busy:
            screen.warn(f"LINE: {busy}")
            await self._say(event, t("I have too much to do just now. Please send that again in a moment."))
        except PlaygroundError as error:  # LINE refused the answer, and would do so at every start
            screen.show_error(f"LINE: {error}")
        await in_thread(lambda: mark_answered(event))

    async def _start(self, event: Incoming) -> Turn | None:
        """None if the event needs no turn."""
        session, upload = event.session, event.upload
        if upload and session in self._albums:  # one by one, an album could fill the session's queue
            album, turn = self._albums[session]
            album.append(upload)
            return turn
        album = [upload] if upload else []
        work = partial(self._save, session, album) if upload else await self._work_for(event, event.bot_id)
        if not work:
            return None
        self._albums.pop(session, None)  # an upload that comes after this must not overtake it
        turn = self._turns.start(session, lambda: self._do(work, event))
        if album:
            self._albums[session] = album, turn
        return turn

    async def _work_for(self, event: Incoming, bot_id: str) -> Work | None:
        """None for what a group says among itself."""
        if (message := event.message) is None:
            return partial(_fixed, greeting(event))
        if message.type != "text":
            return None if event.in_group else partial(_fixed, t("I can read text, pictures and files, but not that."))
        text, called = words_for_bot(message, bot_id, "")
        if not called and re.search("[@＠]", text) and (event.in_group or not is_command(text)):
            text, called = words_for_bot(message, bot_id, await self.client.display_name())
        is_for_the_bot = called or not event.in_group
        if (waiting := self._asked.get((event.session, event.sender))) and not waiting.done():
            if (choice := choice_in(text)) or is_for_the_bot:  # a new request counts as no
                waiting.set_result(choice or "no")
            if choice:
                return None
        return partial(reply_to, event, text, partial(self._ask, event)) if is_for_the_bot else None

    async def _ask(self, event: Incoming, question: Question) -> Choice | None:
        """In a group, only the person whose message began the turn can answer."""
        self._asked[event.session, event.sender] = answer = asyncio.Future[Choice]()
        try:
            await self._say(event, f"{in_words(question)}\n" + t("Allow it? Answer yes, no or always."))
            return await asyncio.wait_for(answer, WAIT_SECONDS)
        except TimeoutError:
            return None
        finally:
            del self._asked[event.session, event.sender]

    async def _do(self, work: Work, event: Incoming) -> None:
        try:
            reply = await work()
        except Exception as error:  # the cause may name the model, an address or a path, so only the owner sees it
            screen.show_error(f"LINE: {located(error)}")
            reply = t("Sorry, something went wrong, and I could not answer. Please try again later.")
        await self._say(event, reply)

    async def _say(self, event: Incoming, text: str) -> None:
        if not (event.in_group and event.upload):  # nobody asked the bot
            await self.client.answer(event.chat_id, event.reply_token, text)

    async def _save(self, session: str, album: list[Message]) -> str:
        if session in self._albums and self._albums[session][0] is album:
            del self._albums[session]
        paths, refusals = [], []
        for message in album:
            try:
                paths.append(await self._download(Session(session), message))
            except TooLarge as refusal:
                screen.warn(f"LINE: {refusal}")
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
