"""The memories of every session, with their history. A session is a collection, so none sees another's."""

import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal, TypeVar

from database.collection import Collection
from database.db_connection import get_db_connection
from database.entry_store import Entry
from database.forgetting.sweep import Swept, sweep
from database.forgetting.words import Words
from database.ranking import Hit
from database.vector_store import BATCH, MAX_QUERY_CHARACTERS, EmbedderChanged, VectorStore
from memory import waiting
from memory.records import PERSONAL, USER, Memory, Placement, Statement
from memory.views import as_markdown
from runtime import clock
from runtime.context import RunContext
from runtime.errors import PlaygroundError, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Shared
from runtime.workspace.folder import Workspace
from runtime.workspace.paths import MEMORY

Stated = TypeVar("Stated", bound=Statement)

_FIELDS = [entry.name for entry in fields(Statement)]
_COLUMNS = ", ".join(_FIELDS)
_SELECT = f"SELECT id, {_COLUMNS} FROM memories WHERE collection = ?"


@dataclass(frozen=True)
class Stored:
    outcome: Literal["saved", "replaced", "merged", "outdated"]
    memory: Memory
    previous: str = ""
    beside: Sequence[str] = ()  # the memories that it may contradict


class MemoryStore(VectorStore):
    kind = "memory"
    # Memories are short: more can be reranked in the same time, and they give keywords less to go on.
    reranked, least_trust = 60, 0.7

    def search(
        self, query: str, session: str = "default", top_k: int = 5, ctx: RunContext | None = None
    ) -> list[tuple[Memory, float]]:
        return [(memory, hit.score) for memory, hit in self.hits(query, session, top_k, ctx or RunContext())]

    def hits(self, query: str, session: str, top_k: int, ctx: RunContext) -> list[tuple[Memory, Hit]]:
        self.index(ctx, session)
        hits = self.find(ctx, session, query, top_k)
        return [
            (Memory(**row), hit) for hit in hits for row in self.rows(session, f"{_SELECT} AND entry = ?", hit.entry)
        ]

    def memories(self, session: str = "default") -> list[Memory]:
        return [Memory(**row) for row in self.rows(session, f"{_SELECT} ORDER BY created_at, entry")]

    def attributes(self, session: str) -> list[str]:
        """Of the facts and preferences, such as "job", oldest first."""
        select = "SELECT attribute FROM memories WHERE collection = ? AND source_type IN (?, ?) ORDER BY entry"
        return list(dict.fromkeys(row[0] for row in self.rows(session, select, *PERSONAL) if row[0]))

    def get(self, session: str, reference: str) -> Memory:
        """`reference` is an id, the start of one, or `last`."""
        if reference == "last":
            rows = self.rows(session, f"{_SELECT} ORDER BY entry DESC LIMIT 1")
        else:
            rows = self.rows(session, f"{_SELECT} AND instr(id, ?) = 1", reference) if reference else []
        if len(rows) > 1:
            raise UsageError(t("{count} memories start with {id}. Give more of the id.", count=len(rows), id=reference))
        if not rows:
            raise UsageError(
                t("No memory of this session matches {id}. `playground memory list` shows them.", id=reference)
            )
        return Memory(**rows[0])

    def history(self, memory: Memory) -> list[Statement]:
        """The values that it has replaced, oldest first."""
        with self.db.read() as db:
            select = f"SELECT {_COLUMNS} FROM memory_history WHERE memory = ? ORDER BY created_at, rowid"
            return [Statement(**row) for row in db.execute(select, (memory.id,))]

    def nearest(self, ctx: RunContext, statement: Statement, count: int) -> list[Memory]:
        """Those that it could repeat or replace: first any with its attribute, and then the best matches."""
        query = _entry_of(statement).text[:MAX_QUERY_CHARACTERS]
        named = self.rows(ctx.session, f"{_SELECT} AND attribute = ? AND attribute != ''", statement.attribute)
        found = [memory for memory, _ in self.hits(query, ctx.session, 4 * count, ctx)]
        candidates = dict.fromkeys([*found, *(Memory(**row) for row in named)])
        lasting = [one for one in candidates if one.source_type != "snapshot" and one.origin != "tool"]
        others = [one for one in lasting if one.evidence != statement.evidence or one.text == statement.text]
        return sorted(others, key=lambda one: not one.attribute or one.attribute != statement.attribute)[:count]

    def put(self, session: str, statement: Statement, history: Sequence[Statement] = ()) -> Stored:
        """With no model to ask. It replaces only a memory that is in its `history`."""
        with self.db.write():
            earlier = [memory for old in history for memory in self._copies_of(session, old)]
            return self.place(session, Placement(statement, replaces=earlier), history)

    def place(self, session: str, placement: Placement, history: Sequence[Statement] = ()) -> Stored:
        """One transaction. The memory can be found by keyword at once, and by vector after `index`."""
        statement = replace(placement.statement, created_at=placement.statement.created_at or clock.precise_now())
        with self.db.write() as db:
            self.open_collection(db, session)
            # The model took a while to decide. A memory that has changed or gone since then is left alone.
            outdated = [old for old in placement.replaces if old in self._copies_of(session, old)]
            repeated = self._copies_of(session, statement)
            repeated += self._copies_of(session, placement.repeats) if placement.repeats else []
            if repeated and not outdated:
                return Stored("merged", repeated[0])
            if newer := [memory for memory in outdated if memory.created_at > statement.created_at]:
                self._keep_in_history(db, newer[0].id, [statement])  # it comes late, from a retry or an import
                return Stored("outdated", newer[0])
            outdated = list(dict.fromkeys([*outdated, *repeated]))
            memory = Memory(id=outdated[0].id if outdated else secrets.token_hex(5), **_statement_fields(statement))
            earlier = [*history, *(value for old in outdated for value in (*self.history(old), old))]
            for old in outdated:
                self._delete(db, session, old)
            self._insert(db, session, memory)
            self._keep_in_history(db, memory.id, list({(one.text, one.created_at): one for one in earlier}.values()))
        previous, beside = "; ".join(old.text for old in outdated), [old.text for old in placement.may_replace]
        return Stored("replaced" if outdated else "saved", memory, previous, beside)

    def _copies_of(self, session: str, statement: Statement) -> list[Memory]:
        """The same snapshot on another day is news."""
        rows = self.rows(session, f"{_SELECT} AND text = ? COLLATE NOCASE", statement.text)
        return [one for one in (Memory(**row) for row in rows) if _identity(one) == _identity(statement)]

    def index(self, ctx: RunContext, session: str, *, everything: bool = False) -> None:
        """Embed what is new. After a change of embedder, the memories are simply embedded again.

        Someone is waiting for this, so of a large backlog it does one batch at most, unless it is told `everything`.
        """
        if self.db.is_read_only:
            return
        self.publish(session)
        try:
            if collection := self.collection(session):
                self._start_again_if_changed(ctx, collection)
            if everything or self.lacking_vectors(session) <= BATCH:
                self.embed_missing(session)
            elif self._has_cores_to_spare():
                self.embed_later(session)
            else:
                self.embed_a_batch(session)
        except PlaygroundError as error:
            ctx.notice("For now, new memories can be found by keyword only. {reason}", reason=str(error))

    def _start_again_if_changed(self, ctx: RunContext, collection: Collection) -> None:
        try:
            self.check_same_vectors(collection)
        except EmbedderChanged:
            ctx.notice("The embedding model has changed, so the memories are embedded again.")
            self.forget_vectors(collection.name)

    def _has_cores_to_spare(self) -> bool:
        """The embedded chat model becomes many times slower while anything else computes."""
        settings = self.db.settings
        return bool(
            settings.embedding_base_url or settings.llm_base_url or settings.llm_provider not in (None, "local")
        )

    def publish(self, session: str) -> None:
        """Bring MEMORY.md up to date, if the session has a workspace."""
        if not (workspace := Workspace.of(self.db.settings.playground_home, session)).root.exists():
            return
        with self.db.read():  # held while writing, so that an older view cannot overtake a newer one
            collection = self.collection(session)
            state = collection and (collection.id, collection.revision)
            if self._published.get(session, ()) != state or not (workspace.root / MEMORY).exists():
                workspace.set_memory_view(as_markdown(self.memories(session)))
                self._published[session] = state

    @cached_property
    def _published(self) -> dict[str, object]:
        return {}

    def forget(self, session: str, *memories: Memory) -> Swept:
        """Remove them with their history, and blank their words wherever else the session has them.

        The memories themselves go last, so that after a kill they are still there to be forgotten again.
        """
        words, statements = Words(), [one for memory in memories for one in (memory, *self.history(memory))]
        for statement in statements:
            for text in (statement.text, statement.evidence, statement.value):
                words.add_text(text, is_retold=not statement.value)
        with self.db.write() as db:
            waiting.drop_mentions(db, session, statements)
        swept = sweep(self.db, words, session)
        with self.db.write() as db:
            for memory in memories:
                self._delete(db, session, memory)
            self._blank_quotes(db, session, [statement.value or statement.text for statement in statements])
            self.purge(db, session)
        self.db.scrub()
        self.publish(session)
        self.vectors.update(self.kind, session)
        return swept

    def _blank_quotes(self, db: sqlite3.Connection, session: str, values: Sequence[str]) -> None:
        """One sentence may be the quote of two memories. What the other one itself says stays."""
        words = Words()
        for value in values:
            words.add_text(value, is_retold=False)

        def blanked(one: Stated) -> Stated:
            is_its_own = one.evidence == one.text or words.are_in(one.text)
            return one if is_its_own else replace(one, evidence=words.blanked(one.evidence, has_seen_them=False))

        for memory in self.memories(session):
            history = self.history(memory)
            if list(map(blanked, (memory, *history))) != [memory, *history]:
                self._delete(db, session, memory)
                self._insert(db, session, blanked(memory))
                self._keep_in_history(db, memory.id, list(map(blanked, history)))

    def forget_everything(self, session: str) -> Swept:
        swept = self.forget(session, *memories) if (memories := self.memories(session)) else Swept()
        self.clear(session)
        return swept

    def clear(self, name: str) -> None:
        with self.db.write() as db:
            waiting.drop_all(db, name)
        super().clear(name)
        self.db.scrub()
        self.publish(name)

    def embed_command(self, name: str) -> str:
        return f'playground memory index --session "{name}"'

    def rebuild_command(self, name: str) -> str:
        return f'playground memory rebuild --session "{name}"'

    def _insert(self, db: sqlite3.Connection, session: str, memory: Memory) -> None:
        entry = self.add_entry(db, session, _entry_of(memory))
        row = vars(memory) | {"collection": self.open_collection(db, session).id, "entry": entry}
        db.execute(f"INSERT INTO memories ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", list(row.values()))

    def _delete(self, db: sqlite3.Connection, session: str, memory: Memory) -> None:
        for (entry,) in db.execute("SELECT entry FROM memories WHERE id = ?", (memory.id,)).fetchall():
            self.remove_entry(db, self.open_collection(db, session), entry)  # the rest cascades from the entry

    @staticmethod
    def _keep_in_history(db: sqlite3.Connection, memory: str, values: Sequence[Statement]) -> None:
        insert = f"INSERT INTO memory_history (memory, {_COLUMNS}) VALUES (?{', ?' * len(_FIELDS)})"
        db.executemany(insert, [(memory, *_statement_fields(value).values()) for value in values])


def _entry_of(memory: Statement) -> Entry:
    """The quote is searched too, since it often has the words that a later question will use."""
    return Entry(memory.text if memory.evidence in memory.text else f"{memory.text}\n{memory.evidence}")


def _identity(statement: Statement) -> tuple[str, str]:
    day = clock.local_date(statement.created_at) if statement.source_type == "snapshot" else ""
    return statement.subject or USER, day


def _statement_fields(statement: Statement) -> Json:
    return {name: getattr(statement, name) for name in _FIELDS}


get_memory_store = Shared(lambda settings: MemoryStore(get_db_connection(settings)), personal=True)
