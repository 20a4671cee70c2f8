"""A paradigm may start another agent with `run`. In an experiment, that inner run must be held to the same terms."""

from collections.abc import Sequence
from contextvars import ContextVar
from copy import copy
from typing import TYPE_CHECKING

from agent.core.response import AgentResponse
from llm.llm_client import client_of, get_llm_client
from runtime.context import RunContext
from runtime.events import Event, Listener, WireReply, WireRequest

if TYPE_CHECKING:
    from agent.core.agent import Agent

outer_run = ContextVar[RunContext | None]("outer_run", default=None)  # set only for a run that has a budget


async def run_inside(outer: RunContext, agent: "Agent", task: str, listeners: Sequence[Listener]) -> AgentResponse:
    """It keeps a run file of its own. Its requests also count as the outer run's, and so against that one's budget."""

    def count_outside(event: Event) -> None:
        if isinstance(event, WireRequest | WireReply):
            outer.emit(event, "nested")

    agent = copy(agent)
    if agent.llm is get_llm_client():
        agent.llm, agent.model = client_of(outer), agent.model or outer.model
    agent.temperature = outer.temperature if agent.temperature is None else agent.temperature
    agent.prompt_overlay = agent.prompt_overlay or dict(outer.prompt_overlay) or None
    return await agent.execute(task, listeners=[count_outside, *listeners], isolated=outer.isolated)
