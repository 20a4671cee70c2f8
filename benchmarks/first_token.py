"""On the embedded model: each agent's first prompt, the wait for its first token, and what a later step pays.

python -m benchmarks.first_token [AGENT...]

Each agent starts with the model loaded and its cache empty, and reads ahead, as it does while the user types. That is a
first call with a one-character task, so its wait is what a start without reading ahead costs. Use an empty
PLAYGROUND_HOME, since documents and memories lengthen a prompt.
"""

import asyncio
import sys
import time
from collections.abc import AsyncGenerator

from agent.core.read_ahead import read_ahead
from agent.registry import AGENTS, agent_class
from llm.embedded.backend import EmbeddedBackend
from llm.llm_client import LLMClient
from llm.messages import user
from runtime.context import RunContext
from runtime.errors import RunStopped
from runtime.events import Event, Json, ModelRequest, ToolResult, WireReply
from runtime.settings import get_settings

TASK = "Use the calculator to work out 4817 * 2953."


class TimedBackend(EmbeddedBackend):
    waits: list[float]

    async def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        began: float | None = time.monotonic()
        async for chunk in super().stream(body, background=background):
            if began:
                self.waits.append(time.monotonic() - began)
            began = None
            yield chunk


async def measure(name: str) -> str:
    llm = LLMClient(get_settings().model_copy(update={"llm_provider": "local"}))
    llm.backend = backend = TimedBackend(llm.settings)
    backend.waits, replies, results = [], list[WireReply](), list[ToolResult]()
    await llm.complete(RunContext(), [user("Say OK.")])  # the runtime arranges its weights at the first request
    agent = agent_class(name)(llm=llm)
    await read_ahead(agent)
    cold, backend.waits = backend.waits[-1], []

    def listen(event: Event) -> None:
        """The run is followed for its first call, and for a second if that is the next step of the same loop."""
        replies.extend([event] if isinstance(event, WireReply) else [])
        results.extend([event] if isinstance(event, ToolResult) else [])
        begins_something_else = isinstance(event, ModelRequest) and replies and not results
        if (len(replies) == 2 and event is replies[1]) or begins_something_else:
            raise RunStopped

    await agent.execute(TASK, listeners=[listen])
    llm.close()
    calls = [
        f"{reply.input_tokens} tokens, {reply.input_tokens - reply.cached_tokens} new, {wait:.1f} s"
        for reply, wait in zip(replies, backend.waits, strict=False)
    ]
    return " | ".join([name, f"cold {cold:.1f} s", *calls])


if __name__ == "__main__":
    for agent_name in sys.argv[1:] or AGENTS:
        print(asyncio.run(measure(agent_name)), flush=True)
