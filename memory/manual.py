"""What the user adds, imports and exports by command. It is its own evidence, and is kept as written."""

import re
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from memory.checks.evidence import holds_a_secret
from memory.checks.life_cycle import stated_fact
from memory.memory_store import MemoryStore, Stored
from memory.records import Memory, SourceType, Statement
from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.text.json_lines import first_problem, read_json_lines
from runtime.text.strings import as_choice, well_formed

VERSION = 1
MAX_CHARACTERS = 10_000


class Line(BaseModel):
    """One line of an export. Only `text` is needed, and unknown fields are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: int = VERSION
    text: str = Field(max_length=MAX_CHARACTERS)
    source_type: Annotated[SourceType | None, BeforeValidator(as_choice)] = None
    evidence: str | None = Field(default=None, max_length=MAX_CHARACTERS)
    subject: str | None = None
    attribute: str | None = None
    value: str | None = None
    origin: str | None = None
    created_at: datetime | None = None
    history: list["Line"] = []

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(t("it is from a newer release; upgrade Agent Playground"))
        return version

    @field_validator("text", "evidence", "value")
    @classmethod
    def _is_safe(cls, text: str | None) -> str | None:
        if text and holds_a_secret(text):
            raise ValueError(t("it may hold a key or password"))
        return text

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        if not text.strip():
            raise ValueError(t("it is empty"))
        return text

    @field_validator("created_at", mode="before")
    @classmethod
    def _is_no_timestamp(cls, when: object) -> object:
        """20240315 is a date, not a count of seconds."""
        return datetime.fromisoformat(str(when)) if re.fullmatch(r"\d{8}", str(when)) else when

    @field_validator("created_at")
    @classmethod
    def _in_utc(cls, when: datetime | None) -> datetime | None:
        try:
            return when and when.replace(tzinfo=when.tzinfo or UTC).astimezone(UTC)
        except OverflowError as error:
            raise ValueError(error) from None

    def statement(self) -> Statement:
        return Statement(
            text=self.text,
            source_type=self.source_type or "note",
            evidence=self.evidence or self.text,
            origin="tool" if self.origin == "tool" else "manual",  # a web page's words stay marked as such
            subject=self.subject or "",
            attribute=self.attribute or "",
            value=self.value or "",
            created_at=self.created_at.isoformat(timespec="microseconds") if self.created_at else "",
        )


def add(
    store: MemoryStore,
    ctx: RunContext,
    text: str,
    kind: SourceType | None = None,
    subject: str = "",
    attribute: str = "",
) -> Stored:
    """With no `kind`, a plain statement about the user is a fact, which replaces an older value. All else is a note."""
    fact = None if kind or subject or attribute else stated_fact(text)
    attribute, value = fact or (attribute, "")
    stored = store.put(ctx.session, _checked(text, kind or ("fact" if fact else "note"), subject, attribute, value))
    store.index(ctx, ctx.session)
    return stored


def edit(store: MemoryStore, ctx: RunContext, memory: Memory, text: str) -> Stored:
    """It stays about the same subject, so a later value can still replace it."""
    if text.strip() == memory.text:
        return Stored("merged", memory)
    label = re.match(rf"\s*(?:.*\W)?{re.escape(memory.attribute)} ?[:：]\s*", text) if memory.attribute else None
    attribute, value = stated_fact(text) or ((memory.attribute, text[label.end() :]) if label else ("", ""))
    stored = store.revise(ctx.session, memory, _checked(text, memory.source_type, memory.subject, attribute, value))
    store.index(ctx, ctx.session)
    return stored


def _checked(text: str, kind: SourceType, subject: str, attribute: str, value: str) -> Statement:
    try:
        line = Line(
            text=well_formed(text), source_type=kind, subject=subject, attribute=attribute, value=well_formed(value)
        )
    except ValidationError as error:
        raise UsageError(t("That cannot be remembered ({reason}).", reason=first_problem(error))) from None
    return line.statement()


def import_file(store: MemoryStore, session: str, path: Path) -> list[Stored]:
    """All of it or, if any line is bad, none of it."""
    lines = read_json_lines(path, Line)
    with store.db.write():
        return [store.put(session, line.statement(), [old.statement() for old in line.history]) for line in lines]


def exported(store: MemoryStore, memory: Memory) -> Json:
    return {"id": memory.id, **asdict(memory), "history": list(map(asdict, store.history(memory))), "version": VERSION}
