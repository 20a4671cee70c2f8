"""The tables. Entry N takes a database from version N to N + 1; a released entry is never edited."""

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE conversations (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session TEXT NOT NULL,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX conversations_by_session ON conversations (session, id)",
        """CREATE TABLE exchanges (
            id INTEGER PRIMARY KEY,
            conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
            run_id TEXT NOT NULL,
            messages TEXT NOT NULL,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX exchanges_by_conversation ON exchanges (conversation, id)",
    ],
]
