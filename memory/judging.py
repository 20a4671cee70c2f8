"""What only a reader can tell about a new memory: whether it was meant, whom it is about, and what it replaces.

The model is asked one short question at a time. Chat, `memory_add`, and adding or editing by hand all come here.
"""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from llm.llm_client import client_of
from llm.messages import Message, dialogue, system, text_of, user
from llm.structured import Shape
from memory.evidence import Rejected, plain
from memory.memory_store import MemoryStore
from memory.records import PERSONAL, USER, Memory, Placement, Statement, as_text
from runtime.context import RunContext
from runtime.events import Json
from runtime.i18n import translate_later
from runtime.text.chinese import script_of
from runtime.text.strings import one_line
from runtime.threads import in_thread

PROMPTS = Path(__file__).parent / "prompts"
NEAREST = 3
_THE_USER = (USER, "用户", "i", "me", "我")
_SHOWN_CHARACTERS = 600


class Reading(BaseModel):
    tells: str  # first, since a small model judges far better once it has said this
    whose: str
    status: Literal["true now", "asked", "not real"]


class Comparison(BaseModel):
    earlier_tells: str
    later_tells: str
    relation: Literal["unrelated", "both true", "same", "changed", "unsure"]


async def as_meant(ctx: RunContext, statement: Statement, message: str) -> Statement:
    """With its true subject. Raises `Rejected` unless the user said that it is so. `message` holds its quote."""
    if statement.source_type not in PERSONAL:
        return statement
    up_to_the_quote = message[: message.find(statement.evidence) + len(statement.evidence)][-_SHOWN_CHARACTERS:]
    reading = await _ask(
        ctx, "reading", Reading, message=one_line(up_to_the_quote, _SHOWN_CHARACTERS), value=statement.value
    )
    if reading.status != "true now":
        raise Rejected(translate_later("the user did not say that it is so"))
    # In doubt it is someone else's, since a stranger's allergy must not become the user's.
    named = [reading.whose, *re.findall(r"user's (.+?)'s ", reading.tells), statement.subject]
    others = (
        one for one in named if plain(one) in plain(message) and plain(one) not in (*_THE_USER, plain(statement.value))
    )
    subject = one_line(next(filter(None, others), USER), 40)
    return replace(statement, subject=subject, text=as_text(subject, statement.attribute, statement.value))


async def placed(ctx: RunContext, store: MemoryStore, statement: Statement, apart_from: str = "") -> Placement:
    """Compares it with the nearest memories, but not with the one whose id is `apart_from`."""

    async def nearest(ctx: RunContext) -> list[Json]:
        found = await in_thread(lambda: store.nearest(ctx, statement, NEAREST + 1))
        return [asdict(memory) for memory in found if memory.id != apart_from][:NEAREST]

    placement = Placement(statement)
    if statement.source_type == "snapshot" or statement.origin == "tool":
        return placement
    for old in [Memory(**item) for item in await ctx.lookup("nearest", nearest)]:
        if old.text == statement.text:
            return replace(placement, repeats=old)
        relation = (await _ask(ctx, "comparison", Comparison, earlier=_shown(old), later=_shown(statement))).relation
        has_its_value = bool(statement.value) and plain(statement.value) in plain(old.text)
        if relation == "same" and has_its_value:
            return replace(placement, repeats=old)
        is_about_another = bool(old.subject and statement.subject) and (old.subject == USER) != (
            statement.subject == USER
        )
        if relation == "changed" and not is_about_another:
            placement.replaces.append(old)
        elif relation in ("changed", "same", "unsure"):
            placement.may_replace.append(old)
    return placement


def in_the_language_of(text: str, examples: list[Message]) -> list[Message]:
    """A small model answers in the language of its examples, and a translated value is in no quote."""
    pairs = zip(examples[::2], examples[1::2], strict=False)
    fitting = [pair for pair in pairs if bool(script_of(text_of(pair[0]))) == bool(script_of(text))]
    return [message for pair in fitting for message in pair] or examples


def _shown(statement: Statement) -> str:
    return one_line(statement.evidence, _SHOWN_CHARACTERS)


async def _ask(ctx: RunContext, name: str, shape: type[Shape], /, **values: str) -> Shape:
    question = ctx.prompt(PROMPTS / f"{name}_task.md", **values)
    examples = in_the_language_of(question, dialogue(ctx.prompt(PROMPTS / f"{name}_examples.md")))
    messages = [system(ctx.prompt(PROMPTS / f"{name}.md")), *examples, user(question)]
    return await client_of(ctx).structured(ctx, messages, shape, role="memory")
