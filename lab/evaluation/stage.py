"""What a task needs around its runs: a conversation for its turns, a session for its memories, and its world."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from agent.core.response import AgentResponse
from agent.core.session import Session
from lab.evaluation.rows import Entrant
from lab.scoring.task import PROMPTS, Task
from memory.keeper import MemoryKeeper
from memory.records import Turn
from runtime.context import RunContext, read_prompt
from runtime.events import Json
from runtime.text.strings import fill
from runtime.threads import in_thread


class _OnlyRecalls(MemoryKeeper):
    """Reading each turn for new memories would spend tokens that no row counts, on a session that is thrown away."""

    async def read_later(self, ctx: RunContext, turn: Turn) -> None:
        pass


@dataclass(frozen=True)
class Stage:
    options: Json  # for the agent
    today: str | None = None
    isolated: bool = True  # otherwise the session is a new one


@asynccontextmanager
async def stage_for(entrant: Entrant, task: Task) -> AsyncIterator[Stage]:
    options, today, settings = dict(entrant.options), None, entrant.llm.given_settings
    if settings:
        options["llm"] = entrant.llm  # a profile's client
    if task.world:
        from lab.everyday.stand_ins import TODAY
        from lab.everyday.world import open_world

        world, today = await open_world(), TODAY
        options |= {"tools": world.tools, "knowledge_base": "default"}
        if not entrant.tools_are_named:
            options["tool_names"] = world.offered_with(task.extra_tools)
    elif task.memories and not entrant.tools_are_named and "tool_names" in options:
        options["tool_names"] = [*options["tool_names"], "memory_query"]
    if not (task.turns or task.memories or task.world):
        yield Stage(options)
        return

    from memory.manual import Line

    keeper = _OnlyRecalls(settings=settings)
    session = Session(f"evaluation-{secrets.token_hex(6)}", keeper)
    options |= {"session": session.name} | ({"memory": keeper} if issubclass(entrant.kind, ChatAgent) else {})
    try:
        facts = [Line(text=text, source_type="fact").statement() for text in task.memories]
        await in_thread(lambda: [keeper.store.put(session.name, fact) for fact in facts])
        yield Stage(options, today, isolated=False)
    finally:
        await session.reset()


def message_for(agent: Agent, messages: Sequence[str], replies: Sequence[AgentResponse]) -> str:
    """The next of `messages`. An agent that keeps no conversation is given the earlier turns as text."""
    message = messages[len(replies)]
    if not replies or hasattr(agent, "conversation"):
        return message
    earlier = "\n".join(f"User: {asked}\nYou: {reply.answer}" for asked, reply in zip(messages, replies, strict=False))
    return fill(read_prompt(PROMPTS / "earlier_turns.md"), {"earlier": earlier, "message": message})
