"""The SQLite file, which is the record of everything stored. Safe between threads and processes."""

import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from database.schema import MIGRATIONS
from runtime.errors import PlaygroundError
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.settings import Settings, owners_settings

BUSY_SECONDS = 60


class Record:
    def __init__(self, settings: Settings | None = None) -> None:
        self.given_settings = settings
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    @property
    def settings(self) -> Settings:
        return self.given_settings or owners_settings()

    @property
    def path(self) -> Path:
        return self.settings.playground_home / "playground.db"

    @property
    def is_read_only(self) -> bool:
        return self.path.exists() and not (os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK))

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

        if self.is_read_only:
            return self._open_a_copy()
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

    def _open_a_copy(self) -> sqlite3.Connection:
        """Even a reader has to write beside the file, and an older one has to be migrated. Changes are refused."""
        connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)  # a temporary file
        with tempfile.TemporaryDirectory() as folder:
            for file in filter(Path.exists, (self.path, Path(f"{self.path}-wal"))):
                shutil.copyfile(file, Path(folder, file.name))
            with closing(sqlite3.connect(Path(folder, self.path.name))) as copy:
                copy.backup(connection)
        self._prepare(connection)
        connection.execute("PRAGMA query_only = ON")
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
