"""A conversation's saved history. The unit is the exchange: a question, any tool calls and results, and the answer."""

import json
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial

from agent.context.history import Exchange, Split
from agent.context.notes import summarise
from agent.core.agent import Agent
from agent.core.ending import with_true_citations
from agent.prompts import prompt
from database.db_connection import DbConnection, get_db_connection
from llm.llm_client import LLMClient
from llm.messages import Message, assistant, text_of, user
from runtime import clock
from runtime.context import RunContext
from runtime.events import PRIVATE, Json, Retrieved, Seen
from runtime.secrets import redact
from runtime.threads import in_thread
from tools.privacy import seen_by

_OPEN_CHARACTERS = 20_000  # of the user's words and public results, the latest that later turns may copy from


class Conversation:
    """With `resume` it continues the session's latest conversation. Otherwise it is new."""

    def __init__(self, *, resume: bool = False, db: DbConnection | None = None) -> None:
        self._resume, self._own_db = resume, db
        self._ids: dict[str, int | None] = {}

    def follow(self, llm: LLMClient) -> None:
        """Unless it was given a database, it uses that of this client's settings."""
        self._own_db = self._own_db or get_db_connection(llm.given_settings)

    @property
    def _db(self) -> DbConnection:
        return self._own_db or get_db_connection()

    async def history(self, ctx: RunContext, agent: Agent, *, dated: bool = True) -> list[Message]:
        """The latest exchanges, after notes on the earlier ones. Together they fit in half of the model's context."""
        self.follow(agent.llm)
        split = cache(lambda window: self._split(ctx, agent.llm, window))

        async def read(part: Callable[[Split, RunContext], list[Json]], ctx: RunContext) -> list[Json]:
            if ctx.isolated:
                return []
            window = await agent.llm.context_tokens(ctx)
            return await in_thread(lambda: part(split(window), ctx))

        def read_latest(split: Split, ctx: RunContext) -> list[Json]:
            self._take_up_what_was_seen(ctx)
            return split.latest(ctx, dated=dated)

        latest, notes = await ctx.lookup("history", partial(read, read_latest)), ""
        if latest and not ctx.happened(Seen):  # a fork of a run that did not record it
            ctx.emit(Seen(private=[PRIVATE]))
        for earlier in await ctx.lookup("notes", partial(read, Split.earlier)):
            notes = earlier["notes"]
            for piece in earlier["due"]:
                quoted = "\n".join([notes, *piece["quotes"]])
                longer = await summarise(
                    agent, ctx, quoted, piece["messages"], earlier["window"], question="summary_of_talk"
                )
                if longer is None:
                    break  # the next turn tries again
                notes = longer
                if not ctx.isolated:
                    await in_thread(partial(self._store_notes, ctx.session, notes, piece["through"]))
        return [*(_as_exchange(ctx, notes) if notes else ()), *latest]

    async def save(self, ctx: RunContext, exchange: list[Message]) -> None:
        if not ctx.isolated:
            *before, answer = exchange
            answer = answer | {"content": with_true_citations(ctx, text_of(answer))}
            await in_thread(lambda: self._store(ctx, [*before, answer]))

    def note_attempt(self, session: str, run_id: str) -> None:
        """So that a turn can be shown again even if it never gets an answer. Its words stay in its run file alone."""
        with self._db.write() as db:
            db.execute(
                "INSERT INTO attempts SELECT c.id, ?, coalesce(max(e.id), 0) FROM conversations c "
                "LEFT JOIN exchanges e ON conversation = c.id WHERE c.id = ? GROUP BY c.id",
                (run_id, self.current(session)),
            )

    def _store(self, ctx: RunContext, exchange: list[Message]) -> None:
        passages = [passage for found in ctx.happened(Retrieved) if found.query for passage in found.items]
        with self._db.write() as db:
            conversation = self._begun(ctx.session)
            db.execute(
                "INSERT INTO exchanges (conversation, run_id, messages, passages, created_at) VALUES (?, ?, ?, ?, ?)",
                (conversation, ctx.run_id, _stored(exchange), _stored(passages), clock.now()),
            )
            seen = seen_by(ctx)
            state: Json = {"private": dict.fromkeys(seen.private, 1), "allowed": dict.fromkeys(ctx.allowed, 1)}
            state["open_text"] = seen.open_text[-_OPEN_CHARACTERS:]
            db.execute(  # what another turn has seen meanwhile stays, since a patch only adds
                "UPDATE conversations SET seen = json_patch(seen, ?) WHERE id = ?",
                (redact(json.dumps(state, ensure_ascii=False)), conversation),
            )

    def _begun(self, session: str) -> int | None:
        """A new one if there was none yet, or if the session has been reset."""
        with self._db.write() as db:
            is_there = db.execute("SELECT 1 FROM conversations WHERE id = ?", (self.current(session),)).fetchone()
            return self.current(session) if is_there else self.restart(session)

    def world(self, session: str, name: str) -> Json:
        """How this conversation has left the world of that name."""
        with self._db.read() as db:
            row = db.execute("SELECT worlds FROM conversations WHERE id = ?", (self.current(session),)).fetchone()
        return dict(json.loads(row[0]).get(name, ())) if row else {}

    def keep_world(self, session: str, name: str, saved: Json) -> None:
        with self._db.write() as db:
            update = "UPDATE conversations SET worlds = json_patch(json_patch(worlds, ?), ?) WHERE id = ?"
            db.execute(update, (json.dumps({name: None}), _stored({name: saved}), self._begun(session)))

    def _take_up_what_was_seen(self, ctx: RunContext) -> None:
        """It is kept apart from the exchanges, so that it outlasts a summary."""
        with self._db.read() as db:
            rows = db.execute("SELECT seen FROM conversations WHERE id = ?", (self.current(ctx.session),)).fetchall()
        for state in (json.loads(row[0]) for row in rows):
            ctx.emit(Seen(private=list(state.get("private", ())), open_text=state.get("open_text", "")))
            ctx.allowed.update(state.get("allowed", ()))

    def _store_notes(self, session: str, notes: str, through: int) -> None:
        with self._db.write() as db:
            update = "UPDATE conversations SET notes = ?, noted_through = ? WHERE id = ?"
            db.execute(update, (redact(notes), through, self.current(session)))

    def restart(self, session: str) -> int:
        """Begin a new conversation. The old one stays stored."""
        with self._db.write() as db:
            insert = "INSERT INTO conversations (session, created_at) VALUES (?, ?) RETURNING id"
            started: int = db.execute(insert, (session, clock.now())).fetchone()[0]
        self._ids[session] = started
        return started

    def reopen(self, session: str, conversation: int) -> None:
        """Continue an earlier conversation. If the session has no such one, a new one begins."""
        with self._db.read() as db:
            own = "SELECT max(id) FROM conversations WHERE session = ? AND id = ?"
            self._ids[session] = db.execute(own, (session, conversation)).fetchone()[0]

    def length(self, session: str) -> int:
        with self._db.read() as db:
            count = "SELECT count(*) FROM exchanges WHERE conversation = ?"
            return int(db.execute(count, (self.current(session),)).fetchone()[0])

    def current(self, session: str) -> int | None:
        if session not in self._ids and self._resume:
            with self._db.read() as db:
                latest = "SELECT max(id) FROM conversations WHERE session = ?"
                self._ids[session] = db.execute(latest, (session,)).fetchone()[0]
        return self._ids.get(session)

    def _split(self, ctx: RunContext, llm: LLMClient, window: int | None) -> Split:
        conversation = self.current(ctx.session)
        newest_first = "SELECT * FROM exchanges WHERE conversation = ? AND id > ? ORDER BY id DESC"
        with self._db.read() as db:
            noted = db.execute("SELECT notes, noted_through FROM conversations WHERE id = ?", (conversation,))
            notes, through = noted.fetchone() or ("", 0)
            with closing(db.execute(newest_first, (conversation, through))) as rows:
                exchanges = (
                    Exchange(row["id"], json.loads(row["messages"]), json.loads(row["passages"]), row["created_at"])
                    for row in rows
                )
                return Split(notes, exchanges, llm, window)


def _as_exchange(ctx: RunContext, notes: str) -> list[Message]:
    return [user(prompt(ctx, "conversation_notes", notes=notes)), assistant(prompt(ctx, "conversation_notes_reply"))]


def _stored(values: list[Json] | Json) -> str:
    return redact(json.dumps(values, ensure_ascii=False))


class GivenConversation(Conversation):
    """Its history is what a client has sent along, and not what is stored."""

    def __init__(self, earlier: list[Message]) -> None:
        super().__init__(resume=True)
        self._earlier = earlier

    async def history(self, ctx: RunContext, agent: Agent, *, dated: bool = True) -> list[Message]:
        async def read(given: list[Message], ctx: RunContext) -> list[Json]:
            return given

        latest = await ctx.lookup("history", partial(read, self._earlier))
        await ctx.lookup("notes", partial(read, []))  # the same look-ups as usual, so that the run can be forked
        return latest
