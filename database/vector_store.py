"""The base of the knowledge base and of memory: entries get vectors, and are found by those and by keyword.

An entry is what a search returns. The embedder may read less than that at once, so each entry has one or more
overlapping windows, and each window a vector.
"""

import hashlib
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from database import search
from database.background_work import BackgroundWork
from database.collection import Collection, find_collection
from database.db_connection import DbConnection
from database.entry_store import Entry, EntryStore
from database.ranking import Hit
from llm.encoders import Embedder, Reranker, TextRefused, Vector
from llm.encoders.selection import get_embedder, get_reranker
from runtime import status
from runtime.context import RunContext
from runtime.errors import PlaygroundError, UsageError
from runtime.i18n import t
from runtime.text.chunking import split
from runtime.text.strings import well_formed

if TYPE_CHECKING:
    from database.vectors.index import VectorIndex
    from database.vectors.scan import VectorScan

MAX_QUERY_CHARACTERS = 4000
BATCH = 32  # entries that are embedded and stored together
_SAME_MODEL = 0.97  # the least similarity of two vectors for one text. Rounding differs between processors
_CHECK_AGAIN_SECONDS = 300
Windows = list[tuple[bytes, Vector]]  # a digest of each window's text, and its vector


class EmbedderChanged(UsageError):
    """The stored vectors came from another model, and must not meet this one's."""


class VectorStore(EntryStore, ABC):
    reranked: ClassVar[int] = 20  # how many of the best candidates the reranker reads
    least_trust: ClassVar[float] = 0.0  # the least share of the final score that the reranker gets

    def __init__(
        self, db: DbConnection | None = None, embedder: Embedder | None = None, reranker: Reranker | None = None
    ) -> None:
        super().__init__(db)
        self._embedder, self._reranker = embedder, reranker
        self._seen_to_agree: dict[int, float] = {}  # by collection: until when its vectors are trusted
        self.refused: dict[int, str] = {}  # by entry: why the embedder will not take it. The next process asks again
        self.later = BackgroundWork(self._embed_a_batch_later)

    @property
    def vectors(self) -> "VectorIndex | VectorScan":
        return self.db.vectors(self.kind)

    @cached_property
    def embedder(self) -> Embedder:
        return self._embedder or get_embedder(self.db.given_settings)

    @cached_property
    def reranker(self) -> Reranker | None:
        return self._reranker or get_reranker(self.db.given_settings)

    def find(self, ctx: RunContext, name: str, query: str, limit: int) -> list[Hit]:
        """The best `limit` entries. An empty collection loads no model."""
        if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
            raise UsageError(t("A query needs 1 to {limit} characters.", limit=MAX_QUERY_CHARACTERS))
        query = well_formed(query)
        hits = self.rerank(ctx, query, self.recall(ctx, name, query, limit))[:limit]
        return [replace(hit, unrelated=self._unrelated) for hit in hits]

    def _unrelated(self) -> float:
        with suppress(PlaygroundError):
            return self.embedder.unrelated
        return 0.0

    def recall(self, ctx: RunContext, name: str, query: str, at_least: int = 0) -> list[Hit]:
        """If vectors cannot be used, keywords alone decide, with a notice."""
        if (searched := self.collection(name)) is None or not searched.entries:
            return []
        near = search.Nearest()
        if count := self.lacking_vectors(name):
            ctx.notice(
                "Entries that can be found only by keyword so far: {count}. `{command}` embeds them.",
                count=count,
                command=self.embed_command(name),
            )
        if searched.windows:
            try:
                self.check_same_vectors(searched)
                vector = next(self.embedder.embed([query], as_query=True))
                self.check_embedder(searched, len(vector))
                near.vector, count = vector, max(search.VECTOR_CANDIDATES, 4 * at_least)
                near.windows = self.vectors.nearest(self.kind, name, vector, count)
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
        self.vectors.drop(collection)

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

    def check_same_vectors(self, collection: Collection) -> None:
        """A server may put another model behind the same name. So now and then, a stored text is embedded again."""
        self.check_embedder(collection)
        if not collection.windows or time.monotonic() < self._seen_to_agree.get(collection.id, 0):
            return
        select = "SELECT text, context FROM entries WHERE collection = ? AND embedded LIMIT 20"
        entries = [Entry(*row) for row in self.rows(collection.name, select)]
        for text in self._window_texts(min(entries, key=lambda entry: len(entry.text)))[:1] if entries else ():
            for stored in self._known_vectors(collection, [self._digest(text)]).values():
                self.check_embedder(collection, len(fresh := next(self.embedder.embed([text]))))
                if stored @ fresh < _SAME_MODEL:
                    raise EmbedderChanged(
                        t(
                            "{model} now gives other vectors than when {name} was indexed, so it is another model. "
                            "Rebuild with `{command}`.",
                            model=collection.embedder,
                            name=collection.name,
                            command=self.rebuild_command(collection.name),
                        )
                    )
        self._seen_to_agree[collection.id] = time.monotonic() + _CHECK_AGAIN_SECONDS

    @abstractmethod
    def rebuild_command(self, name: str) -> str:
        """What the user should type after changing the embedding model."""

    @abstractmethod
    def embed_command(self, name: str) -> str:
        """What the user should type to finish an embedding that was stopped."""

    def forget_vectors(self, name: str) -> None:
        """The first half of a change of embedder; `embed_missing` is the second. Keywords work in between."""
        next(self.embedder.embed(["."]))  # nothing is given up until the new model has been seen to work
        with self.db.write() as db:
            if (collection := find_collection(db, self.kind, name)) is None:
                return
            db.execute("DELETE FROM windows WHERE collection = ?", (collection.id,))
            self.purge(db, name)

    def lacking_vectors(self, name: str) -> int:
        rows = self.rows(name, "SELECT count(*) FROM entries WHERE collection = ? AND embedded = 0")
        return int(rows[0][0]) if rows else 0

    def embed_missing(self, name: str) -> None:
        """Give vectors to the entries that have none. Each batch is stored, so a stop loses almost nothing."""
        if (count := self.lacking_vectors(name)) <= BATCH:
            self.embed_a_batch(name)
            return
        with status.progress(
            t("Embedding {count} entries, which keywords find already", count=count), count
        ) as move_to:
            while self.embed_a_batch(name):
                move_to(count - self.lacking_vectors(name))

    def embed_later(self, name: str) -> None:
        self.later.add(name)

    def embed_a_batch(self, name: str) -> bool:
        """Returns whether there were any. The newest come first, so that a short upload does not wait behind a book."""
        select = "SELECT id, text, context FROM entries WHERE collection = ? AND embedded = 0 ORDER BY id DESC LIMIT ?"
        rows = self.rows(name, select, BATCH + len(self.refused))
        if batch := [row for row in rows if row["id"] not in self.refused][:BATCH][::-1]:
            self._embed_rows(name, batch)
        return bool(batch)

    def _embed_a_batch_later(self, name: str) -> bool:
        if not (has_more := self.embed_a_batch(name)):
            self.finish_embedding(name)
        return has_more

    def finish_embedding(self, name: str) -> None:
        """Drops the vectors of replaced text, which were kept in case the new text is the same."""
        if (collection := self.collection(name)) and not self.lacking_vectors(name):
            with self.db.write() as db:
                db.execute("DELETE FROM spare_vectors WHERE collection = ?", (collection.id,))
        self.vectors.update(self.kind, name)

    def _embed_rows(self, name: str, rows: Sequence[sqlite3.Row]) -> None:
        try:
            embedded = self.embed(name, [Entry(row["text"], row["context"]) for row in rows])
        except TextRefused as refusal:
            if len(rows) == 1:
                self.refused[rows[0]["id"]] = str(refusal)
            else:
                for row in rows:
                    self._embed_rows(name, [row])
            return
        with self.db.write() as db:
            for row, windows in zip(rows, embedded, strict=True):
                if db.execute("SELECT 1 FROM entries WHERE id = ? AND NOT embedded", (row["id"],)).fetchone():
                    self._add_windows(db, name, row["id"], windows)

    def embed(self, name: str, entries: Sequence[Entry]) -> list[Windows]:
        """The slow part of adding entries, done before any lock is taken. Known text is not embedded again."""
        if collection := self.collection(name):
            self.check_same_vectors(collection)
        digests = [{self._digest(text): text for text in self._window_texts(entry)} for entry in entries]
        texts = {digest: text for windows in digests for digest, text in windows.items()}
        vectors = self._known_vectors(collection, list(texts))
        missing = [digest for digest in texts if digest not in vectors]
        try:
            for digest, vector in zip(missing, self.embedder.embed([texts[key] for key in missing]), strict=True):
                vectors[digest] = vector
        except BaseException:
            self._set_aside(name, [(digest, vectors[digest]) for digest in missing if digest in vectors])
            raise
        return [[(digest, vectors[digest]) for digest in windows] for windows in digests]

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
        """Keep the vectors of unfinished work, which may have been paid for."""
        if windows:
            with self.db.write() as db:
                collection = self.open_collection(db, name)
                rows = [(digest, collection.id, vector.tobytes()) for digest, vector in windows]
                db.executemany("INSERT OR REPLACE INTO spare_vectors VALUES (?, ?, ?)", rows)
