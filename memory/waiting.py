"""Turns that have not been read for memories yet. They are stored, so that a kill loses none."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from database.terms import terms
from memory.evidence import content_terms
from memory.records import Statement, Turn
from runtime import clock
from runtime.secrets import redact

MAX_ATTEMPTS = 2  # a turn whose extraction failed is tried once more, by the next process


@dataclass(frozen=True)
class WaitingTurn:
    id: int
    run_id: str
    model: str | None
    said_at: str
    turn: Turn


def add(db: sqlite3.Connection, session: str, run_id: str, model: str | None, turn: Turn) -> None:
    db.execute(
        "INSERT INTO waiting_turns (session, run_id, model, said_at, turn) VALUES (?, ?, ?, ?, ?)",
        (session, run_id, model, clock.precise_now(), redact(json.dumps(asdict(turn), ensure_ascii=False))),
    )


def turns(db: sqlite3.Connection, session: str) -> list[WaitingTurn]:
    select = "SELECT id, run_id, model, said_at, turn FROM waiting_turns WHERE session = ? ORDER BY id"
    return [WaitingTurn(**{**row, "turn": Turn(**json.loads(row["turn"]))}) for row in db.execute(select, (session,))]


def take(db: sqlite3.Connection, waiting: WaitingTurn) -> bool:
    """False if the turn has been dropped in the meantime."""
    return db.execute("DELETE FROM waiting_turns WHERE id = ?", (waiting.id,)).rowcount > 0


def note_failure(db: sqlite3.Connection, waiting: WaitingTurn) -> None:
    db.execute("UPDATE waiting_turns SET attempts = attempts + 1 WHERE id = ?", (waiting.id,))
    db.execute("DELETE FROM waiting_turns WHERE attempts >= ?", (MAX_ATTEMPTS,))


def drop_all(db: sqlite3.Connection, session: str) -> None:
    db.execute("DELETE FROM waiting_turns WHERE session = ?", (session,))


def drop_mentions(db: sqlite3.Connection, session: str, statements: Sequence[Statement]) -> None:
    claims = [set(terms(statement.value)) or content_terms(statement.text) for statement in statements]
    for waiting in turns(db, session):
        turn_terms = set(terms(" ".join([waiting.turn.question, *waiting.turn.results])))
        if any(len(claim & turn_terms) * 2 >= len(claim) for claim in claims):
            take(db, waiting)
