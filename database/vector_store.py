"""The base of the knowledge base and of memory: entries of text, kept in SQLite and found by keyword and by vector.

An entry is what a search returns. The embedder may read less than that at once, so each entry has one or more
overlapping windows, and each window a vector.
"""

import hashlib
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from database import search
from database.collection import Collection, find_collection
from database.db_connection import DbConnection, get_db_connection
from database.keyword_index import KeywordIndex
from database.ranking import Hit
from database.terms import terms
from llm.encoders import Embedder, Reranker, Vector
from llm.encoders.selection import get_embedder, get_reranker
from runtime.context import RunContext
from runtime.errors import PlaygroundError, UsageError
from runtime.i18n import t
from runtime.text.chunking import split
from runtime.text.strings import well_formed

MAX_QUERY_CHARACTERS = 4000
Windows = list[tuple[bytes, Vector]]  # a digest of each window's text, and its vector


class EmbedderChanged(UsageError):
    """The stored vectors came from another model, and must not meet this one's."""


@dataclass(frozen=True)
class Entry:
    text: str
    context: str = ""  # such as its headings: searched along with the text
    labels: str = ""  # such as a file's name: matched by keyword only


class VectorStore(ABC):
    """Holds any number of named collections of one `kind`. The methods block; call them from a thread."""

    kind: ClassVar[str]
    reranked: ClassVar[int] = 20  # how many of the best candidates the reranker reads
    least_trust: ClassVar[float] = 0.0  # the least share of the final score that the reranker gets

    def __init__(
        self, db: DbConnection | None = None, embedder: Embedder | None = None, reranker: Reranker | None = None
    ) -> None:
        self.db = db or get_db_connection()
        self._embedder, self._reranker = embedder, reranker
        self._keyword_indexes: dict[int, KeywordIndex] = {}

    @cached_property
    def embedder(self) -> Embedder:
        return self._embedder or get_embedder(self.db.given_settings)

    @cached_property
    def reranker(self) -> Reranker | None:
        return self._reranker or get_reranker(self.db.given_settings)

    def names(self) -> list[str]:
        """The collections that hold something."""
        if not self.db.path.exists():
            return []
        with self.db.read() as db:
            select = "SELECT name FROM collections WHERE kind = ? AND entries > 0 ORDER BY name"
            return [row[0] for row in db.execute(select, (self.kind,))]

    def collection(self, name: str) -> Collection | None:
        if not self.db.path.exists():  # merely looking should store nothing
            return None
        with self.db.read() as db:
            return find_collection(db, self.kind, name)

    def keywords(self, collection: Collection) -> KeywordIndex:
        return self._keyword_indexes.setdefault(collection.id, KeywordIndex(collection.id))

    def rows(self, name: str, select: str, *values: object) -> list[sqlite3.Row]:
        """Run a query whose first parameter is the collection's id."""
        if (collection := self.collection(name)) is None:
            return []
        with self.db.read() as db:
            return db.execute(select, (collection.id, *values)).fetchall()

    def find(self, ctx: RunContext, name: str, query: str, limit: int) -> list[Hit]:
        """The best `limit` entries. An empty collection loads no model."""
        if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
            raise UsageError(t("A query needs 1 to {limit} characters.", limit=MAX_QUERY_CHARACTERS))
        query = well_formed(query)
        return self.rerank(ctx, query, self.recall(ctx, name, query, limit))[:limit]

    def recall(self, ctx: RunContext, name: str, query: str, at_least: int = 0) -> list[Hit]:
        """If vectors cannot be used, keywords alone decide, with a notice."""
        if (searched := self.collection(name)) is None or not searched.entries:
            return []
        near = search.Nearest()
        if searched.windows:
            try:
                self.check_embedder(searched)
                vector = next(self.embedder.embed([query], as_query=True))
                self.check_embedder(searched, len(vector))
                near.vector, count = vector, max(search.VECTOR_CANDIDATES, 4 * at_least)
                near.windows = self.db.vectors.nearest(self.kind, name, vector, count)
            except PlaygroundError as error:
                ctx.notice("Only keywords were searched. {reason}", reason=str(error))
        with self.db.read() as db:
            if (collection := find_collection(db, self.kind, name)) is None:
                return []
            if (collection.embedder, collection.dimension) != (searched.embedder, searched.dimension):
                near.vector = None  # another process has just rebuilt it
            return search.recall(db, collection, self.keywords(collection), query, near, at_least)

    def rerank(self, ctx: RunContext, query: str, hits: list[Hit]) -> list[Hit]:
        if len(hits) < 2 or self.reranker is None:
            return hits
        return search.rerank(ctx, self.reranker, query, hits, self.reranked, self.least_trust)

    def clear(self, name: str) -> None:
        with self.db.write() as db:
            if (collection := find_collection(db, self.kind, name)) is None:
                return
            self.keywords(collection).drop(db)
            db.execute("DELETE FROM collections WHERE id = ?", (collection.id,))
            db.execute("DELETE FROM removed_windows WHERE collection = ?", (collection.id,))
        self.db.vectors.drop(collection)

    def check_embedder(self, collection: Collection, dimension: int | None = None) -> None:
        now = self.embedder.identity
        if collection.windows and (collection.embedder != now or dimension not in (None, collection.dimension)):
            raise EmbedderChanged(
                t(
                    "{name} was indexed with {old} ({size} dimensions), but the embedding model is now {new}. "
                    "Change it back, or rebuild with `{command}`.",
                    name=collection.name,
                    old=collection.embedder,
                    size=collection.dimension,
                    new=now,
                    command=self.rebuild_command(collection.name),
                )
            )

    @abstractmethod
    def rebuild_command(self, name: str) -> str:
        """What the user should type after changing the embedding model."""

    def forget_vectors(self, name: str) -> None:
        """The first half of a change of embedder; `embed_missing` is the second. Keywords work in between."""
        next(self.embedder.embed(["."]))  # nothing is given up until the new model has been seen to work
        with self.db.write() as db:
            if (collection := find_collection(db, self.kind, name)) is None:
                return
            db.execute("DELETE FROM windows WHERE collection = ?", (collection.id,))
            self.purge(db, name)

    def lacks_vectors(self, name: str) -> bool:
        return bool(self.rows(name, "SELECT 1 FROM entries WHERE collection = ? AND NOT embedded LIMIT 1"))

    def embed_missing(self, name: str, on_progress: Callable[[float], None] = lambda share: None) -> None:
        """Give vectors to the entries that have none, a batch at a time, so that it can be interrupted."""
        rows = self.rows(name, "SELECT id, text, context FROM entries WHERE collection = ? AND NOT embedded")
        for start in range(0, len(rows), 32):
            batch = rows[start : start + 32]
            embedded = self.embed(name, [Entry(row["text"], row["context"]) for row in batch])
            with self.db.write() as db:
                for row, windows in zip(batch, embedded, strict=True):
                    if db.execute("SELECT 1 FROM entries WHERE id = ? AND NOT embedded", (row["id"],)).fetchone():
                        self._add_windows(db, name, row["id"], windows)
            on_progress((start + len(batch)) / len(rows))

    def embed(
        self, name: str, entries: Sequence[Entry], on_progress: Callable[[float], None] = lambda share: None
    ) -> list[Windows]:
        """The slow part of adding entries, done before any lock is taken. Known text is not embedded again."""
        if collection := self.collection(name):
            self.check_embedder(collection)
        digests = [{self._digest(text): text for text in self._window_texts(entry)} for entry in entries]
        texts = {digest: text for windows in digests for digest, text in windows.items()}
        vectors = self._known_vectors(collection, list(texts))
        missing = [digest for digest in texts if digest not in vectors]
        unsaved: Windows = []
        try:
            for digest, vector in zip(missing, self.embedder.embed([texts[key] for key in missing]), strict=True):
                vectors[digest] = vector
                unsaved.append((digest, vector))
                on_progress(len(vectors) / len(texts))
                if len(unsaved) == 256:
                    self._set_aside(name, unsaved)
        except BaseException:
            self._set_aside(name, unsaved)
            raise
        return [[(digest, vectors[digest]) for digest in windows] for windows in digests]

    def open_collection(self, db: sqlite3.Connection, name: str) -> Collection:
        if collection := find_collection(db, self.kind, name):
            return collection
        db.execute("INSERT INTO collections (kind, name) VALUES (?, ?)", (self.kind, name))
        collection = self.open_collection(db, name)
        self.keywords(collection).create(db)
        return collection

    def add_entry(self, db: sqlite3.Connection, name: str, entry: Entry, windows: Windows) -> int:
        """Part of the caller's transaction. Without `windows`, it is found by keyword until `embed_missing`."""
        collection, words = self.open_collection(db, name), terms(f"{entry.labels} {entry.context} {entry.text}")
        insert = "INSERT INTO entries (collection, text, context, terms) VALUES (?, ?, ?, ?) RETURNING id"
        added: int = db.execute(insert, (collection.id, entry.text, entry.context, len(words))).fetchone()[0]
        self.keywords(collection).add(db, added, words)
        if windows:
            self._add_windows(db, name, added, windows)
        return added

    def remove_entry(self, db: sqlite3.Connection, collection: Collection, entry: int) -> None:
        self.keywords(collection).remove(db, entry)
        db.execute("DELETE FROM entries WHERE id = ?", (entry,))

    def purge(self, db: sqlite3.Connection, name: str) -> None:
        """Both indexes only mark what is removed. This has them written anew, without it."""
        collection = self.open_collection(db, name)
        self.keywords(collection).purge(db)
        db.execute("DELETE FROM spare_vectors WHERE collection = ?", (collection.id,))
        db.execute("UPDATE collections SET index_checksum = NULL WHERE id = ?", (collection.id,))

    def _add_windows(self, db: sqlite3.Connection, name: str, entry: int, windows: Windows) -> None:
        collection, dimension = self.open_collection(db, name), len(windows[0][1])
        for _, vector in windows:
            self.check_embedder(collection, len(vector))  # again, since another process may have changed it
        if (collection.embedder, collection.dimension) != (self.embedder.identity, dimension):
            db.execute(
                "UPDATE collections SET embedder = ?, dimension = ?, index_checksum = NULL WHERE id = ?",
                (self.embedder.identity, dimension, collection.id),
            )
        db.executemany(
            "INSERT INTO windows (collection, entry, digest, vector) VALUES (?, ?, ?, ?)",
            [(collection.id, entry, digest, vector.tobytes()) for digest, vector in windows],
        )
        db.executemany("DELETE FROM spare_vectors WHERE digest = ?", [(digest,) for digest, _ in windows])

    def _window_texts(self, entry: Entry) -> list[str]:
        embedder = self.embedder
        context = "".join(split(entry.context, embedder.window // 4, 0, embedder.count)[-1:])
        room = embedder.window - (embedder.count(context) + 2 if context else 0)
        return [f"{context}\n{text}".strip() for text in split(entry.text, room, room // 3, embedder.count)]

    def _digest(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self.embedder.identity}\n{text}".encode(), digest_size=16).digest()

    def _known_vectors(self, collection: Collection | None, digests: list[bytes]) -> dict[bytes, Vector]:
        if collection is None:
            return {}
        select = (
            "SELECT vector FROM windows WHERE digest = :digest AND collection = :id "
            "UNION ALL SELECT vector FROM spare_vectors WHERE digest = :digest AND collection = :id"
        )
        with self.db.read() as db:
            rows = {key: db.execute(select, {"digest": key, "id": collection.id}).fetchone() for key in digests}
        return {digest: np.frombuffer(row[0], np.float32) for digest, row in rows.items() if row}

    def _set_aside(self, name: str, windows: Windows) -> None:
        """Keep the vectors of unfinished work, which may have been paid for, and empty the list."""
        if windows:
            with self.db.write() as db:
                collection = self.open_collection(db, name)
                rows = [(digest, collection.id, vector.tobytes()) for digest, vector in windows]
                db.executemany("INSERT OR REPLACE INTO spare_vectors VALUES (?, ?, ?)", rows)
            windows.clear()
