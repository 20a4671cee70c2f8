"""One read-only query on a SQLite file. It runs in a process of its own, since its memory limit is process-wide."""

import json
import math
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from runtime.errors import Refusal, ToolError
from runtime.text.decoding import decode

MAX_ROWS = 200
MAX_RESULT_CHARACTERS = 11_000
MAX_VALUE_CHARACTERS = 2000  # as shown
MAX_VALUE_BYTES = 10_000_000  # as read or built
MAX_MEMORY_BYTES = 256_000_000

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_DESCRIBING = ("table_info", "table_xinfo", "table_list", "index_list", "foreign_key_list", "data_version")


def open_read_only(path: Path) -> sqlite3.Connection:
    uri = path.as_uri().replace("file://", "file:////", 1) if path.drive.startswith("\\") else path.as_uri()
    db = sqlite3.connect(f"{uri}?mode=ro", uri=True, timeout=2, isolation_level=None)
    db.text_factory = decode  # SQLite stores whatever it is given, such as an imported GBK file
    return db


def work(path: str, sql: str) -> str:
    refused: list[int] = []

    def authorise(action: int, name: str | None, *_: object) -> int:
        if _only_reads(action, name or ""):
            return sqlite3.SQLITE_OK
        refused.append(action)
        return sqlite3.SQLITE_DENY

    try:
        with closing(open_read_only(Path(path))) as db:
            db.execute("PRAGMA temp_store = MEMORY")  # or a large sort would fill the disk
            db.execute(f"PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES}")
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            db.set_authorizer(authorise)  # mode=ro alone would let ATTACH and VACUUM INTO write other files
            return _as_json(db.execute(sql))
    except sqlite3.Error as error:
        if refused or "readonly" in str(error):
            raise Refusal("The database is read-only. Send one SELECT query.") from None
        raise ToolError(f"SQLite says: {str(error).rstrip('.')}. Check the query against the schema.") from None


def _only_reads(action: int, name: str) -> bool:
    if action == sqlite3.SQLITE_PRAGMA:
        return name.lower() in _DESCRIBING
    # SQLite asks for this when it opens json_each or a full-text table. It changes nothing.
    return action in _READING or (action == sqlite3.SQLITE_UPDATE and name == "sqlite_master")


def _as_json(cursor: sqlite3.Cursor) -> str:
    if cursor.description is None:
        raise ToolError("That holds no query. Send one SELECT query.")
    columns = _distinct([column[0] for column in cursor.description])
    result: dict[str, object] = {"rows": (rows := list[object]())}
    room = MAX_RESULT_CHARACTERS
    for values in cursor:
        row = dict(zip(columns, map(_shown, values), strict=True))
        if (room := room - len(json.dumps(row, ensure_ascii=False)) - 2) < 0 or len(rows) == MAX_ROWS:
            result["note"] = f"There are more rows than these {len(rows)}. Use WHERE, an aggregate or fewer columns."
            break
        rows.append(row)
    return json.dumps(result, ensure_ascii=False)


def _distinct(names: list[str]) -> list[str]:
    """A join often has two columns of one name, and a JSON object can hold only one."""
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return distinct


def _shown(value: object) -> object:
    if isinstance(value, bytes):
        return f"[{len(value)} bytes]"
    if isinstance(value, str) and len(value) > MAX_VALUE_CHARACTERS:
        return f"{value[:MAX_VALUE_CHARACTERS]}[... {len(value) - MAX_VALUE_CHARACTERS} more characters]"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
