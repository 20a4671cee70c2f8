"""The tables. Entry N takes a database from version N to N + 1; a released entry is never edited."""

_STATEMENT_V3 = """text TEXT NOT NULL, source_type TEXT NOT NULL, evidence TEXT NOT NULL, origin TEXT NOT NULL,
    subject TEXT NOT NULL, attribute TEXT NOT NULL, value TEXT NOT NULL, run_id TEXT NOT NULL,
    created_at TEXT NOT NULL"""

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
    [
        "ALTER TABLE exchanges ADD COLUMN passages TEXT NOT NULL DEFAULT '[]'",
        """CREATE TABLE collections (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            embedder TEXT NOT NULL DEFAULT '',
            dimension INTEGER,
            entries INTEGER NOT NULL DEFAULT 0,
            terms INTEGER NOT NULL DEFAULT 0,
            windows INTEGER NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT 0,
            index_name TEXT,
            index_location TEXT,
            index_checksum TEXT,
            indexed_revision INTEGER NOT NULL DEFAULT 0,
            indexed_window INTEGER NOT NULL DEFAULT 0,
            UNIQUE (kind, name)
        )""",
        """CREATE TABLE entries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
            terms INTEGER NOT NULL,
            embedded INTEGER NOT NULL DEFAULT 0,
            context TEXT NOT NULL,
            text TEXT NOT NULL
        )""",
        "CREATE INDEX entries_by_collection ON entries (collection, embedded)",
        """CREATE TABLE windows (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            collection INTEGER NOT NULL,
            entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
            digest BLOB NOT NULL,
            vector BLOB NOT NULL
        )""",
        "CREATE INDEX windows_by_collection ON windows (collection, id)",
        "CREATE INDEX windows_by_entry ON windows (entry)",
        "CREATE INDEX windows_by_digest ON windows (digest, collection)",
        "CREATE TABLE removed_windows (id INTEGER PRIMARY KEY, collection INTEGER NOT NULL)",
        """CREATE TABLE spare_vectors (
            digest BLOB NOT NULL,
            collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
            vector BLOB NOT NULL,
            PRIMARY KEY (digest, collection)
        )""",
        """CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
            UPDATE collections SET entries = entries + 1, terms = terms + new.terms, revision = revision + 1
                WHERE id = new.collection;
        END""",
        """CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
            UPDATE collections SET entries = entries - 1, terms = terms - old.terms, revision = revision + 1
                WHERE id = old.collection;
        END""",
        """CREATE TRIGGER window_added AFTER INSERT ON windows BEGIN
            UPDATE collections SET windows = windows + 1, revision = revision + 1 WHERE id = new.collection;
            UPDATE entries SET embedded = 1 WHERE id = new.entry AND NOT embedded;
        END""",
        """CREATE TRIGGER window_removed AFTER DELETE ON windows BEGIN
            UPDATE collections SET windows = windows - 1, revision = revision + 1 WHERE id = old.collection;
            UPDATE entries SET embedded = 0 WHERE id = old.entry;
            INSERT INTO removed_windows VALUES (old.id, old.collection);
        END""",
        """CREATE TABLE documents (
            id INTEGER PRIMARY KEY,
            collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
            source TEXT NOT NULL,
            size INTEGER NOT NULL,
            modified_ns INTEGER NOT NULL,
            digest TEXT NOT NULL,
            chunks INTEGER NOT NULL,
            pages TEXT NOT NULL,
            UNIQUE (collection, source)
        )""",
        """CREATE TABLE chunks (
            entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
            document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
            page INTEGER
        )""",
        "CREATE INDEX chunks_by_document ON chunks (document)",
        """CREATE TABLE roots (
            collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
            path TEXT NOT NULL,
            PRIMARY KEY (collection, path)
        )""",
    ],
    [
        f"""CREATE TABLE memories (
            id TEXT PRIMARY KEY,
            collection INTEGER NOT NULL,
            entry INTEGER NOT NULL UNIQUE REFERENCES entries ON DELETE CASCADE,
            about TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            {_STATEMENT_V3}
        )""",
        "CREATE INDEX memories_by_subject ON memories (collection, about, fingerprint)",
        f"CREATE TABLE memory_history (memory TEXT NOT NULL REFERENCES memories ON DELETE CASCADE, {_STATEMENT_V3})",
        "CREATE INDEX history_by_memory ON memory_history (memory)",
        """CREATE TABLE waiting_turns (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session TEXT NOT NULL,
            run_id TEXT NOT NULL,
            model TEXT,
            said_at TEXT NOT NULL,
            turn TEXT NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0
        )""",
    ],
    [
        "CREATE TABLE line_events (id TEXT PRIMARY KEY, received_at TEXT NOT NULL)",
        "CREATE INDEX line_events_by_time ON line_events (received_at)",
    ],
    [
        "ALTER TABLE conversations ADD COLUMN notes TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE conversations ADD COLUMN noted_through INTEGER NOT NULL DEFAULT 0",  # the id of an exchange
        # The runs that were begun in a conversation. One that failed or was stopped has no exchange.
        """CREATE TABLE attempts (
            conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
            run_id TEXT NOT NULL,
            after_exchange INTEGER NOT NULL
        )""",
        "CREATE INDEX attempts_by_conversation ON attempts (conversation)",
        "ALTER TABLE line_events ADD COLUMN unanswered TEXT",  # the event, until the bot has dealt with it
        "ALTER TABLE documents ADD COLUMN reader INTEGER NOT NULL DEFAULT 0",  # the version that read it
    ],
    [
        # What a conversation has seen and been allowed. Nothing is known of an older one, so it counts as private.
        "ALTER TABLE conversations ADD COLUMN seen TEXT NOT NULL DEFAULT '{}'",
        """UPDATE conversations SET seen = '{"private": {"private": 1}}'""",
        "ALTER TABLE conversations ADD COLUMN worlds TEXT NOT NULL DEFAULT '{}'",  # how it has left each, by name
        # The files and folders that the user has removed. Indexing the folder around them does not bring them back.
        """CREATE TABLE left_out (
            collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
            path TEXT NOT NULL,
            PRIMARY KEY (collection, path)
        )""",
        # The accounts of a class. Each has a home folder of its own, so all else in this database stays the owner's.
        """CREATE TABLE people (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL UNIQUE COLLATE NOCASE,
            token_hash TEXT NOT NULL UNIQUE,
            max_tokens INTEGER,
            max_cost REAL,
            tokens INTEGER NOT NULL DEFAULT 0,
            cost REAL NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE classroom (
            max_tokens INTEGER,
            max_cost REAL,
            tokens INTEGER NOT NULL DEFAULT 0,
            cost REAL NOT NULL DEFAULT 0,
            models TEXT NOT NULL DEFAULT '[]',
            shared_kbs TEXT NOT NULL DEFAULT '[]'
        )""",
        "INSERT INTO classroom DEFAULT VALUES",
        """CREATE TABLE marks (
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            what TEXT NOT NULL,
            score REAL NOT NULL,
            PRIMARY KEY (person, what)
        )""",
        "DROP INDEX memories_by_subject",
        "ALTER TABLE memories DROP COLUMN about",
        "ALTER TABLE memories DROP COLUMN fingerprint",
        "CREATE INDEX memories_by_text ON memories (collection, text COLLATE NOCASE)",
        "CREATE INDEX memories_by_attribute ON memories (collection, attribute)",
        # "My wife is Anna" could be stored as "wife's wife: Anna".
        *(
            f"UPDATE {table} SET text = substr(text, length(subject || '{link}') + 1), subject = 'user' "
            f"WHERE subject = attribute AND text = subject || '{link}' || attribute || '{colon}' || value"
            for table in ("memories", "memory_history")
            for link, colon in (("''s ", ": "), ("的", "："))
        ),
    ],
]
