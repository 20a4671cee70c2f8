"""The SQLite file, which is the record of everything stored. Safe between threads and processes."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from database.schema import MIGRATIONS
from runtime.errors import PlaygroundError
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.settings import Settings, get_settings

BUSY_SECONDS = 60


class Record:
    def __init__(self, settings: Settings | None = None) -> None:
        self.given_settings = settings
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    @property
    def settings(self) -> Settings:
        return self.given_settings or get_settings()

    @property
    def path(self) -> Path:
        return self.settings.playground_home / "playground.db"

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Every query inside the block sees the same state."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Everything inside the block is stored, or nothing is."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def scrub(self) -> None:
        """Deleted text is overwritten in the database, but lingers in its write-ahead log until this empties it."""
        with self._lock, suppress(sqlite3.OperationalError):
            if self._connection:
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                connection = self._connection = self._connection or self._open()
                if connection.in_transaction:  # a block inside another is part of it
                    yield connection
                    return
                with connection:
                    connection.execute(begin)
                    yield connection
            except sqlite3.DatabaseError as error:
                raise PlaygroundError(
                    t(
                        "Cannot use the database {path} ({reason}). Check the free space and permissions. "
                        "If it is damaged, move it away and a new one is started.",
                        path=self.path,
                        reason=error,
                    )
                ) from None

    def _open(self) -> sqlite3.Connection:
        from filelock import FileLock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Switching to WAL does not wait for other processes, so they take turns here.
        with FileLock(f"{self.path}.lock"):
            if not self.path.exists():
                self.path.touch(mode=0o600)
            connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                self._prepare(connection)
            except BaseException:
                connection.close()
                raise
        return connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        connection.row_factory = sqlite3.Row
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise too_new(self.path, version, len(MIGRATIONS))
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")
        for reached, statements in enumerate(MIGRATIONS[version:], version + 1):
            with connection:
                for statement in ("BEGIN IMMEDIATE", *statements, f"PRAGMA user_version = {reached}"):
                    connection.execute(statement)
