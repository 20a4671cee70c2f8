import json
import sqlite3
import sys
from contextlib import closing

import pytest

from examples import make_sample_database
from tests.support.model import act, call
from tools.builtin.sql.tool import SqlTool


@pytest.fixture
def shop(tmp_path, configure, monkeypatch):
    (folder := tmp_path / "我的 data #1").mkdir()
    monkeypatch.setattr(sys, "argv", ["make", str(folder / "shop.db")])
    make_sample_database.main()
    configure(SQL_DATABASE=folder / "shop.db")
    return folder / "shop.db"


@pytest.fixture
def query(cli, shop):
    return lambda sql: json.loads(cli("tools", "call", "query_sql", json.dumps({"sql": sql}), "--json").stdout)


def test_the_model_is_told_the_schema_and_gets_json_rows(model, cli, shop):
    sql = "SELECT b.id, s.id, title FROM books b JOIN sales s ON book_id = b.id WHERE b.id = 5;"
    model.script(act(call("query_sql", {"sql": sql})), "done")
    cli("run", "react", "a task", "--tools", "query_sql")
    assert (
        "sales(id INTEGER, book_id INTEGER REFERENCES books" in model.requests[0]["tools"][0]["function"]["description"]
    )
    assert json.loads(model.requests[1]["messages"][-1]["content"]) == {
        "rows": [{"id": 5, "id:2": 4, "title": "山間茶事"}]
    }


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM books",
        "WITH one AS (SELECT 1) UPDATE books SET price = 0",
        "SELECT 1; DROP TABLE books",
        "CREATE TEMP TABLE copy AS SELECT 1",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA journal_mode = WAL",
        "UPDATE sqlite_master SET sql = ''",
        "SELECT load_extension('other')",
    ],
)
def test_nothing_can_be_written(query, shop, tmp_path, sql):
    before = shop.read_bytes()
    assert query(sql)["is_error"]
    assert (shop.read_bytes(), list(tmp_path.rglob("other*")), list(shop.parent.iterdir())) == (before, [], [shop])


def test_json_and_full_text_tables_and_odd_values_can_be_read(query, shop):
    with closing(sqlite3.connect(shop)) as db:
        db.executescript("CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('green tea')")
    gbk = "你好世界".encode("gbk").hex()
    sql = f"SELECT body, value, x'00ff' b, 1e999 i, CAST(x'{gbk}' AS TEXT) g FROM notes('tea'), json_each('[7]')"
    assert json.loads(query(sql)["result"])["rows"] == [
        {"body": "green tea", "value": 7, "b": "[2 bytes]", "i": "inf", "g": "你好世界"}
    ]


def test_rows_size_and_time_are_limited(query, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    many = json.loads(query(endless.format("i"))["result"])
    assert (len(many["rows"]), "more rows" in many["note"]) == (200, True)
    assert len(json.loads(query(endless.format("hex(zeroblob(5000))"))["result"])["rows"]) == 5
    assert "too big" in query("SELECT zeroblob(900000000)")["result"]
    monkeypatch.setattr(SqlTool, "timeout", 0.3)
    assert "timed out" in query(endless.format("count(*)"))["result"]


def test_it_is_offered_only_for_a_real_database(cli, configure, tmp_path):
    assert "Unknown tool" in cli("tools", "call", "query_sql").stderr
    (tmp_path / "notes.txt").write_text("not a database, " * 100, encoding="utf-8")
    for name in ("missing.db", "notes.txt"):
        configure(SQL_DATABASE=name)
        result = cli("tools", "call", "query_sql", '{"sql": "SELECT 1"}')
        assert (result.returncode, "SQL_DATABASE must name a SQLite file" in result.stderr) == (2, True)
    assert not (tmp_path / "missing.db").exists()
