"""The memories of every session, with their history. A session is a collection, so none sees another's."""

import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

from database.collection import Collection
from database.db_connection import get_db_connection
from database.entry_store import Entry
from database.ranking import Hit
from database.vector_store import BATCH, EmbedderChanged, VectorStore
from memory import waiting
from memory.checks import life_cycle
from memory.checks.relations import mended
from memory.records import Memory, Statement
from memory.views import as_markdown
from runtime import clock
from runtime.context import RunContext
from runtime.errors import PlaygroundError, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Shared
from runtime.workspace.folder import Workspace
from runtime.workspace.paths import MEMORY

_FIELDS = [entry.name for entry in fields(Statement)]
_COLUMNS = ", ".join(_FIELDS)
_SELECT = f"SELECT id, {_COLUMNS} FROM memories WHERE collection = ?"


@dataclass(frozen=True)
class Stored:
    outcome: Literal["saved", "replaced", "merged", "outdated"]
    memory: Memory
    previous: str = ""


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
        self._mend_labels(session)
        return [Memory(**row) for row in self.rows(session, f"{_SELECT} ORDER BY created_at, entry")]

    def attributes(self, session: str) -> list[str]:
        """Of the facts and preferences, such as "job", oldest first."""
        self._mend_labels(session)
        select = "SELECT attribute FROM memories WHERE collection = ? AND about != '' ORDER BY entry"
        return list(dict.fromkeys(row[0] for row in self.rows(session, select) if row[0]))

    def get(self, session: str, reference: str) -> Memory:
        """`reference` is an id, the start of one, or `last`."""
        self._mend_labels(session)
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

    def put(self, session: str, statement: Statement, history: Sequence[Statement] = ()) -> Stored:
        """One transaction. The memory can be found by keyword at once, and by vector after `index`."""
        self._mend_labels(session)
        statement = replace(statement, created_at=statement.created_at or clock.precise_now())
        with self.db.write() as db:
            self.open_collection(db, session)
            subject = life_cycle.subject_of(statement)
            related = (
                [Memory(**row) for row in self.rows(session, f"{_SELECT} AND about = ?", subject)] if subject else []
            )
            same = self.rows(
                session, f"{_SELECT} AND fingerprint = ? AND about = ?", life_cycle.fingerprint(statement), subject
            )
            if repeated := [Memory(**row) for row in same] or [m for m in related if life_cycle.repeats(statement, m)]:
                return Stored("merged", repeated[0])
            outdated = [memory for memory in related if life_cycle.replaces(statement, memory)]
            if newer := [memory for memory in outdated if memory.created_at > statement.created_at]:
                self._keep_in_history(db, newer[0].id, [statement])  # it comes late, from a retry or an import
                return Stored("outdated", newer[0])
            memory = Memory(id=outdated[0].id if outdated else secrets.token_hex(5), **_statement_fields(statement))
            earlier = [*history, *(value for old in outdated for value in (*self.history(old), old))]
            for old in outdated:
                self._delete(db, session, old)
            self._insert(db, session, memory)
            self._keep_in_history(db, memory.id, earlier)
        return Stored("replaced" if outdated else "saved", memory, "; ".join(old.text for old in outdated))

    def revise(self, session: str, old: Memory, statement: Statement) -> Stored:
        """Replace `old`, whatever the new statement is about. The memory keeps its id, and `old` joins its history."""
        memory = Memory(id=old.id, **_statement_fields(replace(statement, created_at=clock.precise_now())))
        with self.db.write() as db:
            earlier = [*self.history(old), old]
            self._delete(db, session, old)
            self._insert(db, session, memory)
            self._keep_in_history(db, memory.id, earlier)
        return Stored("replaced", memory, old.text)

    def index(self, ctx: RunContext, session: str, *, everything: bool = False) -> None:
        """Embed what is new. After a change of embedder, the memories are simply embedded again.

        Someone is waiting for this, so of a large backlog it does one batch at most, unless it is told `everything`.
        """
        self._mend_labels(session)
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

    def _mend_labels(self, session: str) -> None:
        """Earlier releases stored "My wife is Anna" as "wife's wife: Anna". The id, the dates and the history stay."""
        if session in self._mended or self.db.is_read_only:
            return
        self._mended.add(session)
        select = f"{_SELECT} AND subject NOT IN ('', 'user') AND origin != 'tool'"
        for memory in [Memory(**row) for row in self.rows(session, select)]:
            history = self.history(memory)
            if [mended(one) for one in (memory, *history)] != [memory, *history]:
                self._rewrite(session, mended(memory), list(map(mended, history)))

    def _rewrite(self, session: str, memory: Memory, history: list[Statement]) -> None:
        """In its own place, so that the order of the memories stays."""
        with self.db.write() as db:
            update = (
                "UPDATE memories SET text = :text, subject = :subject, attribute = :attribute, about = :about, "
                "fingerprint = :fingerprint WHERE id = :id RETURNING entry"
            )
            for (entry,) in db.execute(update, _row_of(memory)).fetchall():
                self.rewrite_entry(db, session, entry, _entry_of(memory))
                db.execute("DELETE FROM memory_history WHERE memory = ?", (memory.id,))
                self._keep_in_history(db, memory.id, history)

    @cached_property
    def _mended(self) -> set[str]:
        return set()

    def publish(self, session: str) -> None:
        """Bring MEMORY.md up to date, if the session has a workspace."""
        if not (workspace := Workspace.of(self.db.settings.playground_home, session)).root.exists():
            return
        self._mend_labels(session)
        with self.db.read():  # held while writing, so that an older view cannot overtake a newer one
            collection = self.collection(session)
            state = collection and (collection.id, collection.revision)
            if self._published.get(session, ()) != state or not (workspace.root / MEMORY).exists():
                workspace.set_memory_view(as_markdown(self.memories(session)))
                self._published[session] = state

    @cached_property
    def _published(self) -> dict[str, object]:
        return {}

    def forget(self, session: str, memory: Memory) -> None:
        """Remove it with its history, keywords and vectors, and any waiting turn that would bring it back."""
        with self.db.write() as db:
            waiting.drop_mentions(db, session, [memory, *self.history(memory)])
            self._delete(db, session, memory)
            self.purge(db, session)
        self.db.scrub()
        self.publish(session)
        self.vectors.update(self.kind, session)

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
        row = _row_of(memory) | {"collection": self.open_collection(db, session).id, "entry": entry}
        db.execute(f"INSERT INTO memories ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", list(row.values()))

    def _delete(self, db: sqlite3.Connection, session: str, memory: Memory) -> None:
        for (entry,) in db.execute("SELECT entry FROM memories WHERE id = ?", (memory.id,)).fetchall():
            self.remove_entry(db, self.open_collection(db, session), entry)  # the rest cascades from the entry

    @staticmethod
    def _keep_in_history(db: sqlite3.Connection, memory: str, values: Sequence[Statement]) -> None:
        insert = f"INSERT INTO memory_history (memory, {_COLUMNS}) VALUES (?{', ?' * len(_FIELDS)})"
        db.executemany(insert, [(memory, *_statement_fields(value).values()) for value in values])


def _entry_of(memory: Memory) -> Entry:
    """The quote is searched too, since it often has the words that a later question will use."""
    return Entry(memory.text if memory.evidence in memory.text else f"{memory.text}\n{memory.evidence}")


def _row_of(memory: Memory) -> Json:
    return vars(memory) | {"about": life_cycle.subject_of(memory), "fingerprint": life_cycle.fingerprint(memory)}


def _statement_fields(statement: Statement) -> Json:
    return {name: getattr(statement, name) for name in _FIELDS}


get_memory_store = Shared(lambda settings: MemoryStore(get_db_connection(settings)))
