"""The accounts, in the owner's database. Of a token only the hash is stored."""

import hashlib
import json
import secrets
import shutil
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from database.db_connection import DbConnection, get_db_connection
from runtime.errors import NotFound, UsageError
from runtime.i18n import t
from runtime.sources.environment import owners_home
from runtime.sources.person import Person, acting_as

MAX_NAME_CHARACTERS = 64


@dataclass(frozen=True, kw_only=True)
class Spending:
    max_tokens: int | None = None  # None is no limit
    max_cost: float | None = None
    tokens: int = 0
    cost: float = 0


@dataclass(frozen=True, kw_only=True)
class Account(Spending):
    id: str
    name: str

    @property
    def home(self) -> Path:
        return owners_home() / "people" / self.id

    def as_person(self) -> Person:
        return Person(self.id, self.name, self.home, classroom().shared_kbs)


@dataclass(frozen=True, kw_only=True)
class Classroom(Spending):
    """Its spending is that of all the accounts, also of those that have been removed."""

    models: tuple[str, ...] = ()  # allowed beside the configured ones
    shared_kbs: tuple[str, ...] = ()


def owners_database() -> DbConnection:
    with acting_as(None):
        return get_db_connection()


def rows(query: str, *values: object) -> list[sqlite3.Row]:
    """Someone who has no class gets no database for asking."""
    if not owners_database().path.exists():
        return []
    with owners_database().read() as db:
        return db.execute(query, values).fetchall()


def classroom() -> Classroom:
    for row in rows("SELECT * FROM classroom"):
        stored = dict(row)
        stored |= {name: tuple(json.loads(row[name])) for name in ("models", "shared_kbs")}
        return Classroom(**stored)
    return Classroom()


def change_classroom(**values: object) -> None:
    with owners_database().write() as db:
        for name, value in values.items():
            db.execute(f"UPDATE classroom SET {name} = ?", (json.dumps(value) if isinstance(value, list) else value,))


def accounts(where: str = "1", *values: object) -> list[Account]:
    select = f"SELECT id, name, max_tokens, max_cost, tokens, cost FROM people WHERE {where} ORDER BY name"
    return [Account(**row) for row in rows(select, *values)]


def has_accounts() -> bool:
    return bool(rows("SELECT 1 FROM people LIMIT 1"))


def account_with(token: str) -> Account | None:
    return next(iter(accounts("token_hash = ?", _hash(token))), None)


def account_called(name: str) -> Account:
    if not (found := accounts("name = ?", tidy_name(name))):
        raise NotFound(t("There is no account called {name}. `playground users list` shows them.", name=name))
    return found[0]


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not (0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable()):
        raise UsageError(t("A person's name needs 1 to {limit} visible characters.", limit=MAX_NAME_CHARACTERS))
    return name


def add(people: Sequence[tuple[str, Spending]]) -> dict[str, str]:
    """All of them or none. Returns each name with its token."""
    tokens = {}
    with owners_database().write() as db:
        for given, budget in people:
            if accounts("name = ?", name := tidy_name(given)):
                raise UsageError(
                    t("{name} has an account already. `playground users token` makes a new token.", name=name)
                )
            tokens[name] = _new_token()
            values = secrets.token_hex(8), name, _hash(tokens[name]), budget.max_tokens, budget.max_cost
            db.execute("INSERT INTO people (id, name, token_hash, max_tokens, max_cost) VALUES (?, ?, ?, ?, ?)", values)
    return tokens


def change(account: Account, **values: object) -> None:
    with owners_database().write() as db:
        for name, value in values.items():
            db.execute(f"UPDATE people SET {name} = ? WHERE id = ?", (value, account.id))


def renew_token(account: Account) -> str:
    change(account, token_hash=_hash(token := _new_token()))
    return token


def remove(account: Account) -> None:
    """The token goes first and the account last, so a removal that is stopped halfway can be done again."""
    renew_token(account)
    for folder in filter(Path.exists, (account.home, owners_home() / "cache" / "prompts")):
        for part in sorted(folder.iterdir()):  # the database comes before its log
            shutil.rmtree(part) if part.is_dir() else _delete(part)
    shutil.rmtree(account.home, ignore_errors=True)
    with owners_database().write() as db:
        db.execute("DELETE FROM people WHERE id = ?", (account.id,))
    owners_database().scrub()


def _delete(file: Path) -> None:
    """Windows cannot delete a database that a running server has open, so that is emptied first."""
    if file.suffix == ".db":
        with closing(sqlite3.connect(file)) as db, closing(sqlite3.connect(":memory:")) as empty:
            empty.backup(db)
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with suppress(FileNotFoundError, *[PermissionError] * (".db" in file.name)):
        file.unlink()


def shared_tasks() -> Path:
    """The folder of the task files that every account may read."""
    return owners_home() / "shared-tasks"


def _new_token() -> str:
    return f"pg-{secrets.token_hex(20)}"


def _hash(token: str) -> str:
    """A token is long and random, so it needs no salt and no slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
