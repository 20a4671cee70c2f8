"""A conversation's saved history. The unit is the exchange: a question, any tool calls and results, and the answer."""

import json
from collections.abc import Callable
from contextlib import closing

from database.db_connection import DbConnection, get_db_connection
from llm.llm_client import LLMClient
from llm.messages import Message, text_of
from llm.tokens import TokenCounter
from runtime import clock
from runtime.context import RunContext
from runtime.events import Json, Retrieved
from runtime.secrets import redact
from runtime.text.strings import head_and_tail
from runtime.threads import in_thread

DEFAULT_HISTORY_TOKENS = 16_000  # when the model's context window is not known


class Conversation:
    """With `resume` it continues the session's latest conversation. Otherwise it is new."""

    def __init__(self, *, resume: bool = False, db: DbConnection | None = None) -> None:
        self._resume, self._own_db = resume, db
        self._ids: dict[str, int | None] = {}

    @property
    def _db(self) -> DbConnection:
        return self._own_db or get_db_connection()

    async def history(self, ctx: RunContext, llm: LLMClient) -> list[Message]:
        """As many of the latest exchanges as fit in half of the model's context window."""
        self._own_db = self._own_db or get_db_connection(llm.given_settings)

        async def read(ctx: RunContext) -> list[Message]:
            window = llm.provider.context_tokens
            budget = window // 2 if window else DEFAULT_HISTORY_TOKENS
            count = TokenCounter(llm.settings).messages
            return [] if ctx.isolated else await in_thread(lambda: self._latest(ctx, budget, count))

        return await ctx.lookup("history", read)

    async def save(self, ctx: RunContext, exchange: list[Message]) -> None:
        if not ctx.isolated:
            await in_thread(lambda: self._store(ctx, exchange))

    def _store(self, ctx: RunContext, exchange: list[Message]) -> None:
        passages = [passage for found in ctx.happened(Retrieved) if found.query for passage in found.items]
        with self._db.write() as db:
            conversation = self.current(ctx.session)
            if not db.execute("SELECT 1 FROM conversations WHERE id = ?", (conversation,)).fetchone():
                conversation = self.restart(ctx.session)  # there was none yet, or the session has been reset
            db.execute(
                "INSERT INTO exchanges (conversation, run_id, messages, passages, created_at) VALUES (?, ?, ?, ?, ?)",
                (conversation, ctx.run_id, _stored(exchange), _stored(passages), clock.now()),
            )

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

    def _latest(self, ctx: RunContext, budget: int, count: Callable[[list[Message]], int]) -> list[Message]:
        kept: list[Message] = []
        passages: list[Json] = []
        query = "SELECT messages, passages FROM exchanges WHERE conversation = ? ORDER BY id DESC"
        with self._db.read() as db, closing(db.execute(query, (self.current(ctx.session),))) as rows:
            for row in rows:
                exchange = json.loads(row["messages"])
                if not kept and count(exchange) > budget:
                    exchange = _gist(exchange, budget)
                if (budget := budget - count(exchange)) < 0:
                    ctx.notice("The start of the conversation no longer fits the model's context, and is left out.")
                    break
                kept, passages = exchange + kept, json.loads(row["passages"]) + passages
        if passages:
            ctx.emit(Retrieved(items=passages))  # the model can still see them, so it can still cite them
        return kept


def words_only(history: list[Message]) -> list[Message]:
    """What the user asked and was answered, without the tool calls in between."""
    return [message for message in history if message["role"] != "tool" and not message.get("tool_calls")]


def _stored(values: list[Json]) -> str:
    return redact(json.dumps(values, ensure_ascii=False))


def _gist(exchange: list[Message], budget: int) -> list[Message]:
    """The question and answer alone. Without the very last exchange, a follow-up would make no sense."""
    characters = budget // 6  # each of the two, at up to two tokens a character, with room to spare
    ends = exchange[0], exchange[-1]
    return [{"role": message["role"], "content": head_and_tail(text_of(message), characters)} for message in ends]
