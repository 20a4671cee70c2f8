"""What the user adds, imports and exports by command. It is its own evidence, and is kept as written."""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from llm.llm_client import client_of
from memory.evidence import MAX_QUOTE_CHARACTERS, Rejected, check, holds_a_secret
from memory.extraction import propose
from memory.judging import as_meant, placed
from memory.memory_store import MemoryStore, Stored
from memory.records import PERSONAL, USER, Memory, Placement, SourceType, Statement, Turn
from runtime.context import RunContext
from runtime.errors import ModelError, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.text.json_lines import first_problem, read_json_lines
from runtime.text.strings import as_choice, well_formed
from runtime.threads import run_blocking
from runtime.workspace.folder import Workspace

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
            return when and when.astimezone(UTC)  # a time with no zone is the user's own
        except (OverflowError, OSError) as error:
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
    """With no `kind`, what the model reads as one fact is a fact, which replaces an older value. All else is a note."""
    statement = _checked(text, kind or ("fact" if subject or attribute else "note"), subject, attribute)
    if attribute and statement.source_type in PERSONAL:  # the user has said what it replaces
        labels = subject or USER, attribute
        known = [old for old in store.memories(ctx.session) if (old.subject or USER, old.attribute) == labels]
        return _store(store, ctx, Placement(statement, replaces=[old for old in known if old.text != text]))
    if kind and kind not in PERSONAL:
        return _store(store, ctx, Placement(statement))
    return _store(store, ctx, run_blocking(_judged(store, ctx, statement)))


def edit(store: MemoryStore, ctx: RunContext, memory: Memory, text: str) -> Stored:
    """It keeps its id, and its earlier text moves to the history."""
    if text.strip() == memory.text:
        return Stored("merged", memory)
    found = run_blocking(_judged(store, ctx, _checked(text, memory.source_type, "", ""), apart_from=memory.id))
    return _store(store, ctx, replace(found, repeats=None, replaces=[memory, *found.replaces]))


async def _judged(store: MemoryStore, ctx: RunContext, statement: Statement, apart_from: str = "") -> Placement:
    """The model reads it as it reads a turn of a chat. The text stays as it was written, whatever the model says."""
    if len(statement.text) > MAX_QUOTE_CHARACTERS:
        return Placement(statement)
    turn = Turn(statement.text)
    try:
        if not client_of(ctx).is_at_hand("memory"):
            raise ModelError(t("the model has not been downloaded yet"))
        facts = []
        for proposal in await propose(ctx, turn, store.attributes(ctx.session)):
            with suppress(Rejected):
                facts.append(await as_meant(ctx, check(proposal, turn), turn.question))
        if len(facts) == 1 and facts[0].source_type in PERSONAL:
            kind = statement.source_type if statement.source_type in PERSONAL else facts[0].source_type
            labels = {"subject": statement.subject or facts[0].subject, "attribute": facts[0].attribute}
            statement = replace(statement, source_type=kind, value=facts[0].value, **labels)  # type: ignore[arg-type]
        return await placed(ctx, store, statement, apart_from)
    except ModelError as error:
        if store.collection(ctx.session):
            ctx.notice(
                "No model has compared it with your other memories, so they all stay: {reason}", reason=str(error)
            )
        return Placement(statement)


def _store(store: MemoryStore, ctx: RunContext, placement: Placement) -> Stored:
    stored = store.place(ctx.session, placement)
    store.index(ctx, ctx.session)
    return stored


def _checked(text: str, kind: SourceType, subject: str, attribute: str) -> Statement:
    try:
        line = Line(text=well_formed(text), source_type=kind, subject=subject, attribute=attribute)
    except ValidationError as error:
        raise UsageError(t("That cannot be remembered ({reason}).", reason=first_problem(error))) from None
    return line.statement()


def forget_and_report(store: MemoryStore, session: str, memory: Memory) -> list[str]:
    """A workspace's files are the user's own work, so they are only named."""
    lines = [f"{t('Forgotten.')} {store.forget(session, memory)}"]
    value = (memory.value or memory.text).encode().lower()
    files = Workspace.of(store.db.settings.playground_home, session).snapshot()
    if names := [name for name, data in files.items() if value in data.lower()]:
        lines.append(
            t("These files of the workspace still have it. Edit or delete them: {names}", names=", ".join(names))
        )
    return lines


def import_file(store: MemoryStore, session: str, path: Path) -> list[Stored]:
    """All of it or, if any line is bad, none of it."""
    lines = read_json_lines(path, Line)
    with store.db.write():
        return [store.put(session, line.statement(), [old.statement() for old in line.history]) for line in lines]


def exported(store: MemoryStore, memory: Memory) -> Json:
    return {"id": memory.id, **asdict(memory), "history": list(map(asdict, store.history(memory))), "version": VERSION}
