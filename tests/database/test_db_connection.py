import shutil
import sqlite3
from contextlib import closing

import pytest

from database import schema
from database.db_connection import DbConnection
from memory.memory_store import MemoryStore
from runtime.errors import PlaygroundError, UsageError
from tests.support import ROOT

INSERT = "INSERT INTO conversations (session, created_at) VALUES ('s', 'now')"


def conversations(db):
    with db.read() as connection:
        return connection.execute("SELECT count(*) FROM conversations").fetchone()[0]


def test_a_failed_write_stores_nothing():
    db = DbConnection()
    with pytest.raises(RuntimeError), db.write() as connection:
        connection.execute(INSERT)
        raise RuntimeError
    assert conversations(db) == 0


def test_an_older_database_is_migrated_with_its_rows(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("database.record.MIGRATIONS", schema.MIGRATIONS[:1])
        with DbConnection().write() as connection:
            connection.execute(INSERT)
    with (db := DbConnection()).read() as connection:
        assert connection.execute("PRAGMA user_version").fetchone()[0] == len(schema.MIGRATIONS)
    assert conversations(db) == 1


def test_a_newer_database_is_refused(home):
    home.mkdir()
    sqlite3.connect(home / "playground.db").execute("PRAGMA user_version = 999").connection.close()
    with pytest.raises(UsageError, match="newer"):
        conversations(DbConnection())


def test_a_damaged_database_is_named_and_left_alone(home):
    home.mkdir()
    (home / "playground.db").write_text("not a database" * 100, encoding="utf-8")
    with pytest.raises(PlaygroundError, match=r"playground\.db"):
        conversations(DbConnection())
    assert (home / "playground.db").read_text(encoding="utf-8") == "not a database" * 100


def test_a_memory_whose_subject_was_its_attribute_is_mended(home):
    shutil.copytree(ROOT / "tests" / "stored" / "home-3", home)
    with closing(sqlite3.connect(home / "playground.db")) as old, old:
        old.execute("UPDATE memories SET subject = 'wife', attribute = 'wife', value = 'Anna'")
        old.execute("UPDATE memories SET text = ?", ("wife's wife: Anna",))
    assert [(one.subject, one.text) for one in MemoryStore().memories("工作")] == [("user", "wife: Anna")]
