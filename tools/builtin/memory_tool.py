"""`memory_query` and `memory_add`: long-term memory, as tools."""

from dataclasses import asdict

from llm.prompting.results import NOTHING_FOUND
from memory.keeper import for_model, keeper_of
from memory.records import Proposal, SourceType, Turn
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.events import MemoryDecision, Recalled
from runtime.text.strings import one_line
from runtime.threads import in_thread
from tools.tool import FunctionTool, Tool

RESULTS = 5


async def memory_query(ctx: RunContext, query: str) -> str:
    """Recall what the user said about themselves in earlier conversations."""
    found = [asdict(memory) for memory, _ in await keeper_of(ctx).recall(ctx, query, RESULTS)]
    if not found:
        return f"{NOTHING_FOUND} in past conversations. Use what was said in this one."
    ctx.emit(Recalled(items=found))
    return for_model(found)


async def memory_add(
    ctx: RunContext, evidence: str, attribute: str, value: str, subject: str = "user", source_type: SourceType = "fact"
) -> str:
    """Save something, only if the user asks you to.

    Args:
        evidence: the user's exact words
    """
    if ctx.isolated:
        return "Not saved: memory is switched off in this run."
    proposal = Proposal(evidence=evidence, subject=subject, attribute=attribute, value=value, source_type=source_type)
    decision = await _save(ctx, proposal)
    if decision.outcome == "rejected":
        raise ToolError(f"Not saved, because {decision.reason}. Go on without saving it.")
    return f"Remembered: {decision.text}"


async def _save(ctx: RunContext, proposal: Proposal) -> MemoryDecision:
    from memory.extraction import carry_out, judged

    store = keeper_of(ctx).store
    verdict = await judged(ctx, store, proposal, Turn.so_far(ctx))
    ctx.emit(decision := await in_thread(lambda: carry_out(ctx, store, verdict, ctx.run_id)))
    await in_thread(lambda: store.index(ctx, ctx.session))
    return decision


class _MemoryTool(FunctionTool):
    personal = True
    timeout = 600  # the first use may have to download the encoders


class _QueryTool(_MemoryTool):
    def describe(self, ctx: RunContext) -> str:
        topics = [] if ctx.isolated else keeper_of(ctx).topics(ctx.session)
        return self.description + f" It holds: {one_line(', '.join(topics), 200)}." * bool(topics)


def memory_tools() -> list[Tool]:
    return [_QueryTool(memory_query, example={"query": "home"}), _MemoryTool(memory_add)]
