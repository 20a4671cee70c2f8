"""`query_sql`: the database that SQL_DATABASE names, as a tool."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.processes.worker_pool import WorkerPool
from runtime.text.strings import head_and_tail
from tools.builtin.sql import query
from tools.tool import FunctionTool

SECONDS = 10
MAX_SCHEMA_CHARACTERS = 6000

_workers = WorkerPool(query.__name__, 4)


class SqlTool(FunctionTool):
    timeout, reads_private = SECONDS, True

    def __init__(self, path: Path) -> None:
        super().__init__(self.query_sql, example={"sql": "SELECT count(*) AS tables FROM sqlite_master"})
        self._path = path

    async def query_sql(self, sql: str) -> str:
        """Run one SELECT query on the user's SQLite database, and get its rows."""
        return str(await _workers.run({"path": str(self._path), "sql": sql}, SECONDS))

    def describe(self, ctx: RunContext) -> str:
        try:
            with closing(query.open_read_only(self._path)) as db:
                tables = _tables(db)
        except sqlite3.Error as error:
            raise UsageError(
                t("SQL_DATABASE must name a SQLite file: {path} ({reason}).", path=self._path, reason=error)
            ) from None
        schema = "; ".join(tables) or "none"
        if len(schema) > MAX_SCHEMA_CHARACTERS:
            schema = head_and_tail(schema, MAX_SCHEMA_CHARACTERS) + " The table sqlite_master has the rest."
        return f"{self.description} Its tables: {schema}"


def _tables(db: sqlite3.Connection) -> list[str]:
    tables = []
    listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    for (table,) in db.execute(listed).fetchall():
        with suppress(sqlite3.OperationalError):  # a broken view, or a table that needs an extension
            links = dict(db.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', (table,)))
            columns = [
                f"{_quoted(name)} {kind}".strip() + (f" REFERENCES {_quoted(links[name])}" if name in links else "")
                for name, kind in db.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", (table,))
            ]
            tables.append(f"{_quoted(table)}({', '.join(columns)})")
    return tables


def _quoted(name: str) -> str:
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'
