"""What the knowledge bases hold, in a line for the model. It loads no encoder and no index."""

from pathlib import Path

from database.db_connection import DbConnection
from runtime.text import one_line

_NAMES_SHOWN = 8


def overview(db: DbConnection, kb: str) -> str:
    """A model that knows which documents there are can tell when to search them."""
    if not db.path.exists():
        return ""
    with db.read() as connection:
        filled = dict(connection.execute("SELECT name, id FROM collections WHERE kind = 'knowledge' AND entries > 0"))
        select = "SELECT source FROM documents WHERE collection = ? ORDER BY source LIMIT ?"
        sources = [row[0] for row in connection.execute(select, (filled.pop(kb, None), _NAMES_SHOWN + 1))]
    names = [one_line(Path(source).name, 40) for source in sources[:_NAMES_SHOWN]]
    if len(sources) > _NAMES_SHOWN:
        names.append("...")
    parts = [f"They include: {', '.join(names)}."] if names else []
    parts += [f"Other knowledge bases: {', '.join(sorted(filled)[:_NAMES_SHOWN])}."] if filled else []
    return " ".join(parts)
