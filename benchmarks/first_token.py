"""On the embedded model: each agent's first prompt, the wait for its first token, and what a later step pays.

python -m benchmarks.first_token [--read-ahead] [AGENT...]

Each agent starts with the model loaded and its cache empty. --read-ahead first does what the menu and the chat do while
the user types. Use an empty PLAYGROUND_HOME, since documents and memories lengthen a prompt.
"""

import argparse
import asyncio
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


async def measure(name: str, *, ahead: bool) -> str:
    llm = LLMClient(get_settings().model_copy(update={"llm_provider": "local"}))
    llm.backend = backend = TimedBackend(llm.settings)
    backend.waits, replies, results = [], list[WireReply](), list[ToolResult]()
    await llm.complete(RunContext(), [user("Say OK.")])  # the runtime arranges its weights at the first request
    agent = agent_class(name)(llm=llm)
    if ahead:
        await read_ahead(agent)
    backend.waits = []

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
    return " | ".join([name, *calls])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agents", nargs="*", default=list(AGENTS))
    parser.add_argument("--read-ahead", action="store_true")
    options = parser.parse_args()
    for name in options.agents:
        print(asyncio.run(measure(name, ahead=options.read_ahead)), flush=True)


if __name__ == "__main__":
    main()
