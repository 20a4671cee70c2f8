"""Two-stage search: recall by keywords and vectors together, then rerank the best."""

import sqlite3
from typing import TYPE_CHECKING

import numpy as np

from database.collection import Collection, find_collection
from database.ranking import Hit, blend, fuse
from database.terms import terms
from llm.encoders import Vector
from runtime.context import RunContext
from runtime.errors import PlaygroundError

if TYPE_CHECKING:
    from database.vector_store import VectorStore

KEYWORD_CANDIDATES = 60
VECTOR_CANDIDATES = 100  # windows, several of which may be of one entry


def recall(store: "VectorStore", ctx: RunContext, name: str, query: str, at_least: int = 0) -> list[Hit]:
    """Every candidate, best first. If vectors cannot be used, keywords alone decide, with a notice."""
    if (collection := store.collection(name)) is None or not collection.entries:
        return []
    vector, windows = None, []
    if collection.windows:
        try:
            store.check_embedder(collection)
            embedded = next(store.embedder.embed([query], as_query=True))
            store.check_embedder(collection, len(embedded))
            vector = embedded
            windows = store.db.vectors.nearest(store.kind, name, vector, max(VECTOR_CANDIDATES, 4 * at_least))
        except PlaygroundError as error:
            ctx.notice("Only keywords were searched. {reason}", reason=str(error))

    with store.db.read() as db:
        searched, collection = collection, find_collection(db, store.kind, name)
        if collection is None:
            return []
        if (collection.embedder, collection.dimension) != (searched.embedder, searched.dimension):
            vector = None  # another process has just rebuilt it
        keywords = store.keywords(collection)
        frequencies = keywords.frequencies(db, terms(query), collection.revision)
        by_keyword = keywords.candidates(db, frequencies, max(KEYWORD_CANDIDATES, at_least))
        entries = list(dict.fromkeys(by_keyword + _entries_of(db, collection, windows)))
        # Each candidate gets both scores, whichever search found it.
        scores = keywords.score(
            db, entries, frequencies, collection.entries, collection.terms / (collection.entries or 1)
        )
        hits = []
        for entry in entries:
            text, context = db.execute("SELECT text, context FROM entries WHERE id = ?", (entry,)).fetchone()
            hits.append(Hit(entry, text, context, scores[entry], _similarity(db, entry, vector)))
    return fuse(hits)


def rerank(store: "VectorStore", ctx: RunContext, query: str, hits: list[Hit]) -> list[Hit]:
    """If the reranker fails, or does not know the language, the recall order stands."""
    if len(hits) < 2 or (reranker := store.reranker) is None:
        return hits
    passages = [f"{hit.context}\n{hit.text}".strip() for hit in hits[: store.reranked]]
    try:
        if all(reranker.understands(text) for text in (query, *passages[:3])):
            return blend(hits, reranker.score(query, passages), max(reranker.trust, store.least_trust))
        ctx.notice("The reranker does not know this language, so the recall order stands.")
    except PlaygroundError as error:
        ctx.notice("The reranker failed, so the recall order stands. {reason}", reason=str(error))
    return hits


def _entries_of(db: sqlite3.Connection, collection: Collection, windows: list[int]) -> list[int]:
    """A window that was removed a moment ago may still be in the index. Ids are never reused, so it just drops out."""
    select = "SELECT entry FROM windows WHERE id = ? AND collection = ?"
    return [row[0] for window in windows for row in db.execute(select, (window, collection.id))]


def _similarity(db: sqlite3.Connection, entry: int, vector: Vector | None) -> float | None:
    """That of the entry's closest window."""
    if vector is None:
        return None
    rows = db.execute("SELECT vector FROM windows WHERE entry = ?", (entry,))
    return max((float(np.frombuffer(row[0], np.float32) @ vector) for row in rows), default=None)
