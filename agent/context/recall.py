"""Bringing memories into a turn unasked, because small models forget to ask."""

from dataclasses import asdict

from agent.prompts import prompt
from llm.llm_client import LLMClient
from llm.tokens import TokenCounter
from memory.keeper import MemoryKeeper, for_model
from runtime.context import RunContext
from runtime.events import Json, Recalled
from runtime.text.strings import head_and_tail

MAX_MEMORIES = 4
MEMORY_TOKENS = 400


async def with_memories(ctx: RunContext, keeper: MemoryKeeper, llm: LLMClient, task: str) -> str:
    """`task`, after the most relevant memories that fit the budget."""

    async def read(ctx: RunContext) -> list[Json]:
        counter, chosen = TokenCounter(llm.settings), list[Json]()
        for memory, _ in await keeper.recall(ctx, head_and_tail(task, 1000), MAX_MEMORIES):
            if counter.text(for_model(fuller := [*chosen, asdict(memory)])) <= MEMORY_TOKENS:
                chosen = fuller
        if chosen:
            ctx.emit(Recalled(items=chosen))
        return [{"text": for_model(chosen)}] if chosen else []

    recalled = await ctx.lookup("memories", read)
    return prompt(ctx, "recalled", memories=recalled[0]["text"], task=task) if recalled else task
