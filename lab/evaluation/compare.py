"""Compare: one task through several agents, on equal terms, always beside the direct baseline."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.core.agent import Agent
from agent.core.response import AgentResponse
from agent.registry import AGENTS, BASELINE, agent_class, check_options
from lab.scoring import Scorer, is_correct
from llm.llm_client import get_llm_client
from runtime.context import RunContext
from runtime.events import Json, Listener
from tools.tool_manager import get_tool_manager


@dataclass(frozen=True)
class Entry:
    response: AgentResponse
    correct: bool | None  # None when no answer was expected

    def to_json(self) -> Json:
        return self.response.to_json() | ({} if self.correct is None else {"correct": self.correct})


def usual_agents() -> list[str]:
    return [entry.name for entry in AGENTS.values() if entry.compared]


async def line_up(names: Sequence[str] | None, options: Json, listeners: Sequence[Listener] = ()) -> list[Agent]:
    """The agents, with one model and one set of tools. Both are loaded here, so that no agent's time includes that."""
    kinds = dict.fromkeys(map(agent_class, [BASELINE, *(AGENTS if names == ["all"] else names or usual_agents())]))
    check_options(kinds, options)
    llm, ctx = get_llm_client(), RunContext(listeners=tuple(listeners))
    tools = await get_tool_manager().select(ctx, options.get("tool_names"))
    for name in (name for name in options.get("tool_names") or () if tools[name].personal):
        ctx.notice("{tool} is left out, since a comparison does not touch memories.", tool=name)
    shared = [name for name, tool in tools.items() if not tool.personal]
    model = await llm.backend.prepare(ctx, options.get("model") or llm.model_for("llm"))

    def make(kind: type[Agent]) -> Agent:
        keeps_own = kind.brings_tools and options.get("tool_names") is None
        equal: Json = options | {"tool_names": None if keeps_own else shared, "model": model}
        return kind(**{name: value for name, value in equal.items() if name in kind.option_names()})

    return list(map(make, kinds))


async def compare(
    agents: Sequence[Agent],
    task: str,
    expected: str | None = None,
    scorer: Scorer | None = None,
    on_entry: Callable[[Entry], None] = lambda entry: None,
    listeners: Callable[[Agent], Sequence[Listener]] = lambda agent: (),
) -> list[Entry]:
    """A failed run is an entry like any other. No run reads or changes the user's memories or conversations."""

    async def enter(agent: Agent) -> Entry:
        response = await agent.execute(task, listeners=listeners(agent), isolated=True, expected=expected)
        on_entry(entry := Entry(response, judge(response, task, expected, scorer)))
        return entry

    if any(agent.llm.provider.name == "local" for agent in agents):
        return [await enter(agent) for agent in agents]  # at once, each would be timed waiting for the others
    return await asyncio.gather(*map(enter, agents))


def judge(response: AgentResponse, task: str, expected: str | None, scorer: Scorer | None = None) -> bool | None:
    return None if expected is None else response.ok and is_correct(response.answer, expected, scorer, task)
