"""The things that memory passes around."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from runtime.context import RunContext
from runtime.events import Recalled, Retrieved, ToolRequest, ToolResult
from runtime.text.chinese import script_of

_OWN_TOOLS = ("rag_query", "memory_query", "memory_add", "memory_forget")

SourceType = Literal["fact", "preference", "snapshot", "note"]
Origin = Literal["user", "tool", "manual"]  # whose words the evidence is
PERSONAL: tuple[SourceType, ...] = ("fact", "preference")  # these need the user's own words, and replace older values

USER = "user"  # as a subject

Phrase = Annotated[str, StringConstraints(strip_whitespace=True)]


class Proposal(BaseModel):
    """What a model would like to remember. The quote comes first, so that the rest is written from it."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    evidence: Phrase = Field(json_schema_extra={"type": ["integer", "string"]})  # a sentence's number, or a quote
    subject: Phrase
    attribute: Phrase
    value: Phrase
    source_type: SourceType


@dataclass(frozen=True)
class Turn:
    """All that may serve as evidence, and all that must not."""

    question: str
    results: list[str] = field(default_factory=list)  # of tools, other than memory and the knowledge base
    answer: str = ""
    already_stored: list[str] = field(default_factory=list)  # recalled memories and retrieved passages

    @classmethod
    def so_far(cls, ctx: RunContext, answer: str = "") -> "Turn":
        shown: list[Retrieved | Recalled] = [*ctx.happened(Retrieved), *ctx.happened(Recalled)]
        own_tools = {call.place for call in ctx.happened(ToolRequest) if call.name in _OWN_TOOLS}
        return cls(
            ctx.task,
            [done.result for done in ctx.happened(ToolResult) if not done.is_error and done.place not in own_tools],
            answer,
            [item[key] for event in shown for item in event.items for key in ("text", "evidence") if key in item],
        )


@dataclass(frozen=True, kw_only=True)
class Statement:
    """Something that has passed the checks, or that the user entered by command."""

    text: str
    source_type: SourceType
    evidence: str
    origin: Origin
    subject: str = ""
    attribute: str = ""
    value: str = ""
    run_id: str = ""
    created_at: str = ""  # when it was said


@dataclass(frozen=True, kw_only=True)
class Memory(Statement):
    id: str


@dataclass(frozen=True)
class Placement:
    """Where a statement goes among the stored memories."""

    statement: Statement
    repeats: Memory | None = None
    replaces: list[Memory] = field(default_factory=list)
    may_replace: list[Memory] = field(default_factory=list)  # these stay, and the user is told


def as_text(subject: str, attribute: str, value: str) -> str:
    """Such as "city: Oslo" for the user, and "sister's city: Oslo" for someone else."""
    owner = "" if subject == USER or subject.lower() in attribute.lower() else subject
    if script_of(attribute):
        return f"{owner}{'的' if owner else ''}{attribute}：{value}"
    label = f"{owner}'s {attribute}" if owner and attribute else owner or attribute
    return f"{label.replace('_', ' ')}: {value}".removeprefix(": ")
