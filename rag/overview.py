"""What the knowledge bases hold, in a line for the model. It loads no encoder and no index."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from database.db_connection import DbConnection
from runtime.text.strings import one_line

_DOCUMENTS_SHOWN = 5
_TOPICS_CHARACTERS = 90  # for each of them


def overview(db: DbConnection, kb: str, others: Sequence[str]) -> str:
    """A model that knows what the documents are about can tell when to search them.

    It names the oldest documents, and gives no count. The line then stays the same as more are added, and so does the
    start of the prompt, which servers cache.
    """
    filled = {*others} - {kb}
    lines = list(described(db, kb).values())
    about, has_more = lines[:_DOCUMENTS_SHOWN], len(lines) > _DOCUMENTS_SHOWN
    more = "; and many more, so search it before you answer any question of fact" * has_more
    parts = [f"They are about: {'; '.join(about)}{more}." if about else "It holds nothing yet."]
    parts += [f"Other knowledge bases: {', '.join(sorted(filled)[:_DOCUMENTS_SHOWN])}."] if filled else []
    return " ".join(parts)


def filled_in(db: DbConnection) -> list[str]:
    if not db.path.exists():
        return []
    with db.read() as connection:
        select = "SELECT name FROM collections WHERE kind = 'knowledge' AND entries > 0"
        return [row[0] for row in connection.execute(select)]


def described(db: DbConnection, kb: str) -> dict[str, str]:
    """The oldest documents by path, each with its few words. One more than are shown tells that there are more."""
    if not db.path.exists():
        return {}
    with db.read() as connection:
        select = "SELECT d.id, source FROM documents d JOIN collections c ON c.id = collection"
        select += " WHERE kind = 'knowledge' AND name = ? ORDER BY d.id LIMIT ?"
        documents = connection.execute(select, (kb, _DOCUMENTS_SHOWN + 1)).fetchall()
        return {source: _with_topics(connection, document, source) for document, source in documents}


def _with_topics(connection: sqlite3.Connection, document: int, source: str) -> str:
    """A file's name often says little, so its first headings follow it."""
    select = "SELECT context FROM chunks JOIN entries ON id = entry WHERE document = ? ORDER BY entry LIMIT 30"
    name, paths = Path(source).stem, [row[0] for row in connection.execute(select, (document,))]
    headings = list(dict.fromkeys(heading for path in paths for heading in path.split(" > ") if heading))
    if headings and _letters(headings[0]) == _letters(name):
        name = headings.pop(0)
    return one_line(name, 40) + (f" ({one_line(', '.join(headings), _TOPICS_CHARACTERS)})" if headings else "")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
