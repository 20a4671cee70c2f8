"""Most of a first prompt does not depend on the task, so the embedded model can read that part while the user types."""

from collections.abc import Sequence

from agent.core.agent import Agent
from runtime.errors import RunStopped
from runtime.events import Event, Json, Listener, WireRequest


async def read_ahead(agent: Agent, listeners: Sequence[Listener] = (), background: Sequence[Listener] = ()) -> None:
    """The agent runs as far as its first request, unrecorded. One token is asked for, and the prefix stays cached."""
    llm, bodies = agent.llm, list[Json]()
    if not llm.backend.is_on_this_computer(agent.model or llm.model_for("llm")):
        return

    def stop_at_the_request(event: Event) -> None:
        if isinstance(event, WireRequest):
            bodies.append(event.body)
            raise RunStopped

    await agent.execute(
        "?", listeners=[*listeners, stop_at_the_request], background_listeners=background, replay_of="read-ahead"
    )
    for body in bodies:
        async for _ in llm.backend.stream(body | {"max_tokens": 1}, background=False):
            pass
