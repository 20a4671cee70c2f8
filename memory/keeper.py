"""Memory as a conversation uses it: recall before a turn, and extraction after it, in the background."""

import asyncio
import atexit
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

from database.db_connection import get_db_connection
from llm.llm_client import LLMClient, client_of
from memory import waiting
from memory.records import Memory, Turn
from runtime import clock, status
from runtime.context import RunContext
from runtime.errors import PlaygroundError
from runtime.events import Json, Listener
from runtime.settings import Settings, Shared
from runtime.threads import in_background, in_thread

if TYPE_CHECKING:
    from memory.memory_store import MemoryStore

_TOPICS_TOLD = 8


class MemoryKeeper:
    """An extraction ends after its turn has been answered, so it reports to the turn's `background_listeners`."""

    def __init__(self, store: "MemoryStore | None" = None, settings: Settings | None = None) -> None:
        self._store = store
        self._db = store.db if store else get_db_connection(settings)
        self._caught_up: set[str] = set()
        self._topics: dict[str, list[str]] = {}
        self._tried: set[int] = set()
        self._working: dict[Future[None], str] = {}  # with its session
        self._in_order: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @cached_property
    def store(self) -> "MemoryStore":
        from memory.memory_store import get_memory_store

        return self._store or get_memory_store(self._db.given_settings)

    async def recall(self, ctx: RunContext, query: str, limit: int) -> list[tuple[Memory, float]]:
        """The first recall of a process waits for the turns that an earlier one left unread."""
        if ctx.isolated or not self._db.path.exists():
            return []
        if ctx.session not in self._caught_up:
            if await in_thread(lambda: self.waiting(ctx.session)):
                await asyncio.shield(asyncio.wrap_future(self._start(ctx)))
            self._caught_up.add(ctx.session)
        return await in_thread(lambda: self.store.search(query, ctx.session, limit, ctx))

    async def read_later(self, ctx: RunContext, turn: Turn) -> None:
        def note() -> None:
            with self._db.write() as db:
                waiting.add(db, ctx.session, ctx.run_id, ctx.model, turn)

        if not (ctx.isolated or ctx.keep("forgetting", list)):
            await in_thread(note)
            self._start(ctx)

    def forget_after(self, ctx: RunContext, memory: Memory) -> None:
        ctx.keep("forgetting", list[Memory]).append(memory)
        ctx.resources.callback(self.store.forget, ctx.session, memory)

    def topics(self, session: str) -> list[str]:
        """What the session's memories are about. A topic that is new since this process first asked is left out.

        Otherwise each new memory would change the start of the prompt, and the model would have to read it all again.
        """
        now = self.store.attributes(session) if self._db.path.exists() else []
        return [topic for topic in self._topics.setdefault(session, now[:_TOPICS_TOLD]) if topic in now]

    def waiting(self, session: str) -> list[waiting.WaitingTurn]:
        if not self._db.path.exists():
            return []
        with self._db.read() as db:
            return waiting.turns(db, session)

    @property
    def is_busy(self) -> bool:
        return any(not work.done() for work in list(self._working))

    def is_reading(self, session: str) -> bool:
        return any(owner == session and not work.done() for work, owner in list(self._working.items()))

    async def settled(self, session: str) -> None:
        """Wait until this process has read the session's turns."""
        if works := [asyncio.wrap_future(work) for work, owner in list(self._working.items()) if owner == session]:
            await asyncio.wait(works)

    def finish(self) -> None:
        """Wait for the turns of this process. If that is interrupted, they are left for the next."""
        try:
            for work in list(self._working):
                while not work.done():
                    with suppress(TimeoutError):
                        work.exception(0.1)  # in slices, since Windows cannot interrupt a wait
        finally:
            while self._working:
                self._working.popitem()[0].cancel()

    def _start(self, ctx: RunContext) -> Future[None]:
        atexit.unregister(self._finish_at_exit)
        atexit.register(self._finish_at_exit)  # anew, so that it comes before the embedded model is shut down
        self._working = {work: owner for work, owner in self._working.items() if not work.done()}
        work = in_background(self._work_through(ctx.session, client_of(ctx), ctx.background_listeners))
        self._working[work] = ctx.session
        return work

    def _finish_at_exit(self) -> None:
        with suppress(KeyboardInterrupt):
            self.finish()

    async def _work_through(self, session: str, llm: LLMClient, listeners: Sequence[Listener]) -> None:
        """One turn at a time and in order, also across processes, so that a correction is never overtaken."""
        from filelock import AsyncFileLock

        from memory.extraction_run import read_turn

        status.in_background.set(True)
        lock = self._db.path.parent / "locks" / f"memory-{sha256(session.encode()).hexdigest()[:16]}"
        try:
            async with self._in_order[session], AsyncFileLock(lock, run_in_executor=False):
                while untried := [turn for turn in self.waiting(session) if turn.id not in self._tried]:
                    self._tried.add(untried[0].id)
                    await read_turn(self.store, llm, session, untried[0], listeners)
        except (PlaygroundError, OSError) as error:
            status.warn(str(error))


class OnlyRecalls(MemoryKeeper):
    """For an experiment. Reading each turn would spend tokens that no row counts, on a session that is thrown away."""

    async def read_later(self, ctx: RunContext, turn: Turn) -> None:
        pass


get_memory_keeper = Shared(lambda settings: MemoryKeeper(settings=settings), personal=True)


def keeper_of(ctx: RunContext) -> MemoryKeeper:
    """That of the agent that is running, or else the one for its client's settings."""
    return ctx.keep("memory", lambda: get_memory_keeper(client_of(ctx).given_settings))


def for_model(memories: Sequence[Json]) -> str:
    """Each with its quote, which is more to be trusted than the summary."""
    lines = []
    for memory in memories:
        quote = "" if memory["evidence"] in memory["text"] else f' ("{memory["evidence"]}")'
        date = f", {clock.local_date(memory['created_at'])}" if memory["source_type"] in ("snapshot", "note") else ""
        source = "from a tool, not from the user" if memory["origin"] == "tool" else memory["source_type"]
        lines.append(f"- {memory['text']}{quote}" + (f" [{source}{date}]" if date else ""))
    return "\n".join(lines)
