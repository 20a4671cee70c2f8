"""Makes a small bookshop database for `query_sql`. Everything in it is made up.

    python examples/make_sample_database.py shop.db

Then, with SQL_DATABASE=shop.db in .env:

    playground run react "Which book sold the most copies?" --tools query_sql
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

SCHEMA = """
CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT, genre TEXT, price REAL, stock INTEGER);
CREATE TABLE sales (id INTEGER PRIMARY KEY, book_id INTEGER REFERENCES books, city TEXT, day TEXT, copies INTEGER);
"""
BOOKS = [
    (1, "Tides and Lanterns", "fiction", 14.5, 12),
    (2, "A Field Guide to Moss", "nature", 22.0, 3),
    (3, "Bread from Scratch", "cooking", 18.25, 0),
    (4, "The Patient Compiler", "computing", 39.0, 7),
    (5, "山間茶事", "cooking", 16.0, 21),
]
SALES = [
    (1, 1, "Taipei", "2026-01-05", 2),
    (2, 4, "Chengdu", "2026-01-09", 1),
    (3, 3, "Ghent", "2026-01-17", 6),
    (4, 5, "Taipei", "2026-02-02", 4),
    (5, 1, "Ghent", "2026-02-11", 3),
    (6, 3, "Chengdu", "2026-02-20", 2),
    (7, 2, "Taipei", "2026-03-03", 1),
]


def main() -> None:
    path = Path(sys.argv[1] if sys.argv[1:] else "shop.db")
    if path.exists() or not path.absolute().parent.is_dir():
        sys.exit(f"Cannot make {path}. Give a new name, in a folder that exists.")
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)
        db.executemany("INSERT INTO books VALUES (?, ?, ?, ?, ?)", BOOKS)
        db.executemany("INSERT INTO sales VALUES (?, ?, ?, ?, ?)", SALES)
    print(f"SQL_DATABASE={path.absolute()}")


if __name__ == "__main__":
    main()
