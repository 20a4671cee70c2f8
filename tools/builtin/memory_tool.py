"""`memory_query`, `memory_add` and `memory_forget`: long-term memory, as tools."""

from dataclasses import asdict

from llm.prompting.results import NOTHING_FOUND
from memory.keeper import for_model, keeper_of
from memory.records import Memory, Proposal, SourceType, Turn
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.events import Json, Recalled
from runtime.i18n import t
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
    from memory.extraction import carry_out, judged

    if ctx.isolated:
        return "Not saved: memory is switched off in this run."
    proposal = Proposal(evidence=evidence, subject=subject, attribute=attribute, value=value, source_type=source_type)
    store = keeper_of(ctx).store
    verdict = await judged(ctx, store, proposal, Turn.so_far(ctx))
    ctx.emit(decision := await in_thread(lambda: carry_out(ctx, store, verdict, ctx.run_id)))
    await in_thread(lambda: store.index(ctx, ctx.session))
    if decision.outcome == "rejected":
        raise ToolError(f"Not saved, because {decision.reason}. Go on without saving it.")
    return f"Remembered: {decision.text}"


async def memory_forget(ctx: RunContext, topic: str) -> str:
    """Erase a memory, only if the user asks you to forget it."""
    if not (memory := await _meant_by(ctx, topic)):
        return "No memory is about that, so there is nothing to forget."
    keeper_of(ctx).forget_after(ctx, memory)
    return "It is forgotten. Tell the user so, and do not repeat it."


async def _meant_by(ctx: RunContext, topic: str) -> Memory | None:
    """Found once, so that what is forgotten is what the user has approved."""
    if topic not in (found := ctx.keep("to forget", dict[str, Memory | None])):
        await keeper_of(ctx).settled(ctx.session)  # the user may have said it a moment ago
        found[topic] = next((memory for memory, _ in await keeper_of(ctx).recall(ctx, topic, 1)), None)
    return found[topic]


class _MemoryTool(FunctionTool):
    personal = True
    timeout = 600  # the first use may have to download the encoders


class _ForgetTool(_MemoryTool):
    """The memory goes when the run has ended, since the run's own file and conversation have its words too."""

    async def change_made_by(self, arguments: Json, ctx: RunContext) -> str | None:
        memory = await _meant_by(ctx, arguments["topic"])
        return t("It forgets this for good: {text}", text=memory.text) if memory else None


class _QueryTool(_MemoryTool):
    reads_private = True

    def describe(self, ctx: RunContext) -> str:
        topics = [] if ctx.isolated else keeper_of(ctx).topics(ctx.session)
        return self.description + f" It holds: {one_line(', '.join(topics), 200)}." * bool(topics)


def memory_tools() -> list[Tool]:
    return [_QueryTool(memory_query, example={"query": "home"}), _MemoryTool(memory_add), _ForgetTool(memory_forget)]
