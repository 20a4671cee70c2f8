"""Most of a first prompt does not depend on the task, so the embedded model can read that part while the user types."""

from collections.abc import Sequence

from agent.core.agent import Agent
from llm.prompting.first_choice import is_the_question
from runtime.errors import RunStopped
from runtime.events import Event, Json, Listener, WireRequest


async def read_ahead(agent: Agent, listeners: Sequence[Listener] = (), background: Sequence[Listener] = ()) -> None:
    """The agent runs unrecorded, past its choice of a tool. Its next request gets one token, and stays cached."""
    llm, bodies = agent.llm, list[Json]()
    if not llm.backend.is_on_this_computer(agent.model or llm.model_for("llm")):
        return

    def stop_at_the_request(event: Event) -> None:
        if isinstance(event, WireRequest) and not is_the_question(event):
            bodies.append(event.body)
            raise RunStopped

    await agent.execute(
        "?", listeners=[*listeners, stop_at_the_request], background_listeners=background, replay_of="read-ahead"
    )
    for body in bodies:
        async for _ in llm.backend.stream(body | {"max_tokens": 1}, background=False):
            pass
