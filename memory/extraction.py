"""Reading one turn for memories: a model proposes, the checks decide, and each decision is an event."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field

from llm.llm_client import LLMClient
from llm.messages import Message, assistant, dialogue, system, text_of, user
from memory.checks import evidence
from memory.checks.sentences import numbered, with_its_quote
from memory.memory_store import MemoryStore, Stored
from memory.records import Proposal, Turn
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json, MemoryDecision
from runtime.i18n import translate_later
from runtime.text.chinese import script_of
from runtime.text.strings import head_and_tail, one_line

PROMPTS = Path(__file__).parent / "prompts"
MAX_PROPOSALS = 6


class Proposals(BaseModel):
    # The limit is in the schema, to stop a small model's list, but a longer list is not worth asking again for.
    memories: list[Proposal] = Field(json_schema_extra={"maxItems": MAX_PROPOSALS})


async def propose(
    ctx: RunContext, llm: LLMClient, turn: Turn, attributes: Sequence[str], model: str | None
) -> list[Proposal]:
    """The model is not shown the assistant's answer, since it would quote that in place of the user's words."""
    # Run files keep the prompts that they were made with, and older ones have {answer} and {question}.
    context = ctx.prompt(
        PROMPTS / "extraction_context.md",
        attributes=", ".join(attributes) or "-",
        results=head_and_tail(" | ".join(turn.results), 1500) or "-",
        answer=one_line(turn.answer, 200),
    )
    request = ctx.prompt(
        PROMPTS / "extraction_turn.md",
        context=f"{context}\n",
        sentences=numbered(turn.question),
        question=head_and_tail(turn.question, 4000),
    )
    examples = _in_the_language_of(turn.question, dialogue(ctx.prompt(PROMPTS / "extraction_examples.md")))
    messages = [system(ctx.prompt(PROMPTS / "extraction.md")), *examples, user(request)]
    reply = await llm.structured(ctx, messages, Proposals, role="memory", model=model)
    proposals = [with_its_quote(one, turn.question) for one in reply.memories]

    async def misquoted(_: RunContext) -> list[Json]:
        return [{"value": one.value} for one in proposals if evidence.is_misquoted(one, turn)]

    if wrong := await ctx.lookup("misquoted", misquoted):  # as a lookup, so that a replay does not judge them anew
        ctx.repair("A quote did not support its memory, so the model is asked once more.")
        retry = ctx.prompt(PROMPTS / "extraction_retry.md", values=", ".join(one["value"] for one in wrong))
        messages += [assistant(reply.model_dump_json()), user(retry)]
        with suppress(ModelError):  # what was proposed rightly is still worth storing
            reply = await llm.structured(ctx, messages, Proposals, role="memory", model=model)
            proposals += [with_its_quote(one, turn.question) for one in reply.memories]
    return list(dict.fromkeys(proposals))  # small models list one several times


def _in_the_language_of(question: str, examples: list[Message]) -> list[Message]:
    """A small model answers in the language of its examples, and a translated value is in no quote."""
    pairs = zip(examples[::2], examples[1::2], strict=False)
    fitting = [pair for pair in pairs if bool(script_of(text_of(pair[0]))) == bool(script_of(question))]
    return [message for pair in fitting for message in pair] or examples


def decide(
    store: MemoryStore | None, session: str, proposal: Proposal, turn: Turn, run_id: str, said_at: str = ""
) -> MemoryDecision:
    """Check one proposal, and store it if it passes and there is a store."""
    try:
        statement = evidence.check(proposal, turn)
    except evidence.Rejected as rejection:
        secret = str(rejection) == evidence.SECRET
        shown = "" if secret else one_line(f"{proposal.attribute}: {proposal.value}", 200)
        return MemoryDecision(outcome="rejected", text=shown, reason=str(rejection))
    if store is None:
        return MemoryDecision(outcome="passed", text=statement.text, evidence=statement.evidence)
    return decision_of(store.put(session, replace(statement, run_id=run_id, created_at=said_at)))


def decision_of(stored: Stored) -> MemoryDecision:
    memory = stored.memory
    if stored.outcome == "outdated":
        return MemoryDecision(outcome="rejected", text=memory.text, reason=translate_later("a newer value is stored"))
    return MemoryDecision(outcome=stored.outcome, text=memory.text, evidence=memory.evidence, previous=stored.previous)
