"""Reading one turn for memories: a model proposes, the checks decide, and each decision is an event."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel, Field

from llm.llm_client import client_of
from llm.messages import assistant, dialogue, system, user
from memory import evidence
from memory.judging import PROMPTS, as_meant, in_the_language_of, placed
from memory.memory_store import MemoryStore, Stored
from memory.records import Placement, Proposal, Turn
from memory.sentences import numbered, with_its_quote
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import MemoryDecision
from runtime.i18n import translate_later
from runtime.text.strings import head_and_tail, one_line

MAX_PROPOSALS = 6


class Proposals(BaseModel):
    # The limit is in the schema, to stop a small model's list, but a longer list is not worth asking again for.
    memories: list[Proposal] = Field(json_schema_extra={"maxItems": MAX_PROPOSALS})


async def propose(ctx: RunContext, turn: Turn, attributes: Sequence[str]) -> list[Proposal]:
    """The model is not shown the assistant's answer, since it would quote that in place of the user's words."""
    request = ctx.prompt(
        PROMPTS / "extraction_turn.md",
        attributes=", ".join(attributes) or "-",
        results=head_and_tail(" | ".join(turn.results), 1500) or "-",
        sentences=numbered(turn.question),
    )
    examples = in_the_language_of(turn.question, dialogue(ctx.prompt(PROMPTS / "extraction_examples.md")))
    messages = [system(ctx.prompt(PROMPTS / "extraction.md")), *examples, user(request)]
    reply = await client_of(ctx).structured(ctx, messages, Proposals, role="memory")
    proposals = [with_its_quote(one, turn.question) for one in reply.memories]

    if wrong := [one.value for one in proposals if evidence.is_misquoted(one, turn)]:
        ctx.repair("A quote did not support its memory, so the model is asked once more.")
        retry = ctx.prompt(PROMPTS / "extraction_retry.md", values=", ".join(wrong))
        messages += [assistant(reply.model_dump_json()), user(retry)]
        with suppress(ModelError):  # what was proposed rightly is still worth storing
            reply = await client_of(ctx).structured(ctx, messages, Proposals, role="memory")
            proposals += [with_its_quote(one, turn.question) for one in reply.memories]
    return list(dict.fromkeys(proposals))  # small models list one several times


async def judged(ctx: RunContext, store: MemoryStore, proposal: Proposal, turn: Turn) -> Placement | MemoryDecision:
    """Where it belongs, or else why it is rejected. Nothing is stored yet."""
    try:
        return await placed(ctx, store, await as_meant(ctx, evidence.check(proposal, turn), turn.question))
    except evidence.Rejected as rejection:
        secret = str(rejection) == evidence.SECRET
        shown = "" if secret else one_line(f"{proposal.attribute}: {proposal.value}", 200)
        return MemoryDecision(outcome="rejected", text=shown, reason=str(rejection))


def carry_out(
    ctx: RunContext, store: MemoryStore, verdict: Placement | MemoryDecision, run_id: str, said_at: str = ""
) -> MemoryDecision:
    if isinstance(verdict, MemoryDecision):
        return verdict
    if ctx.isolated:
        return MemoryDecision(outcome="passed", text=verdict.statement.text, evidence=verdict.statement.evidence)
    statement = replace(verdict.statement, run_id=run_id, created_at=said_at)
    return decision_of(store.place(ctx.session, replace(verdict, statement=statement)))


def decision_of(stored: Stored) -> MemoryDecision:
    memory, beside = stored.memory, "; ".join(stored.beside)
    if stored.outcome == "outdated":
        return MemoryDecision(outcome="rejected", text=memory.text, reason=translate_later("a newer value is stored"))
    return MemoryDecision(
        outcome=stored.outcome, text=memory.text, evidence=memory.evidence, previous=stored.previous, beside=beside
    )
