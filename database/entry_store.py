"""Entries of text in SQLite, in named collections, each collection with its keyword index."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from database.collection import Collection, find_collection
from database.db_connection import DbConnection, get_db_connection
from database.keyword_index import KeywordIndex
from database.terms import terms


@dataclass(frozen=True)
class Entry:
    text: str
    context: str = ""  # such as its headings: searched along with the text
    labels: str = ""  # such as a file's name: matched by keyword only

    @cached_property
    def terms(self) -> list[str]:
        return terms(f"{self.labels} {self.context} {self.text}")


class EntryStore:
    """Holds any number of named collections of one `kind`. The methods block; call them from a thread."""

    kind: ClassVar[str]

    def __init__(self, db: DbConnection | None = None) -> None:
        self.db = db or get_db_connection()
        self._keyword_indexes: dict[int, KeywordIndex] = {}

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

    def open_collection(self, db: sqlite3.Connection, name: str) -> Collection:
        if collection := find_collection(db, self.kind, name):
            return collection
        db.execute("INSERT INTO collections (kind, name) VALUES (?, ?)", (self.kind, name))
        collection = self.open_collection(db, name)
        self.keywords(collection).create(db)
        return collection

    def add_entry(self, db: sqlite3.Connection, name: str, entry: Entry) -> int:
        """Part of the caller's transaction. It is found by keyword at once, and has no vector yet."""
        collection, words = self.open_collection(db, name), entry.terms
        insert = "INSERT INTO entries (collection, text, context, terms) VALUES (?, ?, ?, ?) RETURNING id"
        added: int = db.execute(insert, (collection.id, entry.text, entry.context, len(words))).fetchone()[0]
        self.keywords(collection).add(db, added, words)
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
