"""Two-stage search: recall by keywords and vectors together, then rerank the best."""

import sqlite3
from dataclasses import dataclass, field

import numpy as np

from database.collection import Collection
from database.keyword_index import KeywordIndex
from database.ranking import Hit, blend, fuse
from database.terms import terms
from llm.encoders import Reranker, Vector
from runtime.context import RunContext
from runtime.errors import PlaygroundError

KEYWORD_CANDIDATES = 60
VECTOR_CANDIDATES = 100  # windows, several of which may be of one entry


@dataclass
class Nearest:
    """The query as a vector, and the windows that are closest to it. It stays empty if vectors cannot be used."""

    vector: Vector | None = None
    windows: list[int] = field(default_factory=list)


def recall(
    db: sqlite3.Connection, collection: Collection, keywords: KeywordIndex, query: str, near: Nearest, at_least: int
) -> list[Hit]:
    """Every candidate, best first. Each gets both scores, whichever search found it."""
    frequencies = keywords.frequencies(db, terms(query), collection.revision)
    by_keyword = keywords.candidates(db, frequencies, max(KEYWORD_CANDIDATES, at_least))
    entries = list(dict.fromkeys(by_keyword + _entries_of(db, collection, near.windows)))
    scores = keywords.score(db, entries, frequencies, collection.entries, collection.terms / (collection.entries or 1))
    hits = []
    for entry in entries:
        text, context = db.execute("SELECT text, context FROM entries WHERE id = ?", (entry,)).fetchone()
        hits.append(Hit(entry, text, context, scores[entry], _similarity(db, entry, near.vector)))
    return fuse(hits)


def rerank(
    ctx: RunContext, reranker: Reranker, query: str, hits: list[Hit], count: int, least_trust: float
) -> list[Hit]:
    """If the reranker fails, or does not know the language, the recall order stands."""
    passages = [f"{hit.context}\n{hit.text}".strip() for hit in hits[:count]]
    try:
        if all(reranker.understands(text) for text in (query, *passages[:3])):
            return blend(hits, reranker.score(query, passages), max(reranker.trust, least_trust))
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
