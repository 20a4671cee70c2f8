"""What the knowledge bases hold, in a line for the model. It loads no encoder and no index."""

from pathlib import Path

from database.db_connection import DbConnection
from llm.prompting.prompted_tools import HOLDS_NOTHING
from runtime.text.strings import one_line

_NAMES_SHOWN = 5


def overview(db: DbConnection, kb: str) -> str:
    """A model that knows which documents there are can tell when to search them.

    It names the oldest documents, and gives no count. The line then stays the same as more are added, and so does the
    start of the prompt, which servers cache.
    """
    filled, sources = {}, []
    if db.path.exists():
        with db.read() as connection:
            select = "SELECT name, id FROM collections WHERE kind = 'knowledge' AND entries > 0"
            filled = dict(connection.execute(select))
            select = "SELECT source FROM documents WHERE collection = ? ORDER BY id LIMIT ?"
            sources = [row[0] for row in connection.execute(select, (filled.pop(kb, None), _NAMES_SHOWN + 1))]
    names = ", ".join(one_line(Path(source).name, 40) for source in sources[:_NAMES_SHOWN])
    more = " and many more" * (len(sources) > _NAMES_SHOWN)
    parts = [f"It holds {names}{more}. Search it before you answer a question of fact." if names else HOLDS_NOTHING]
    parts += [f"Other knowledge bases: {', '.join(sorted(filled)[:_NAMES_SHOWN])}."] if filled else []
    return " ".join(parts)
