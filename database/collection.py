"""One searchable set of entries: a knowledge base, or the memories of one session."""

import sqlite3
from dataclasses import dataclass


@dataclass(frozen=True)
class Collection:
    """A row of `collections`. Triggers keep the counts, and raise `revision` with every change."""

    id: int
    kind: str
    name: str
    embedder: str
    dimension: int | None
    entries: int
    terms: int
    windows: int
    revision: int
    index_name: str | None  # the Chroma collection that holds its vectors
    index_location: str | None
    index_checksum: str | None
    indexed_revision: int
    indexed_window: int  # every window up to this id is in the index


def find_collection(db: sqlite3.Connection, kind: str, name: str) -> Collection | None:
    row = db.execute("SELECT * FROM collections WHERE kind = ? AND name = ?", (kind, name)).fetchone()
    return Collection(**row) if row else None
