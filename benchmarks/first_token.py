"""On the embedded model: the size of each agent's first prompt, and the wait for its first token after a start.

python -m benchmarks.first_token [AGENT...]

Each agent is started twice in a new home folder, each time with the model loaded anew. The first start reads the whole
prompt and saves its fixed part, and the second finds that part saved. The last figure compares the time of a whole run
with the time that llama.cpp reports for the same tokens.
"""

import asyncio
import sys
import tempfile
import time
from collections.abc import AsyncGenerator
from pathlib import Path

from agent.registry import agent_class
from llm.backends.embedded.backend import EmbeddedBackend
from llm.llm_client import LLMClient
from runtime.context import RunContext
from runtime.events import Event, Json, WireReply
from runtime.settings import get_settings
from runtime.sources.providers import EMBEDDED_CONTEXT_TOKENS

TASK = "What is 4817 * 2953?"


class TimedBackend(EmbeddedBackend):
    first_token_at = runtime_seconds = 0.0

    async def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        async for chunk in super().stream(body, background=background):
            self.first_token_at = self.first_token_at or time.monotonic()
            if timings := chunk.get("timings"):
                self.runtime_seconds += (timings["prompt_ms"] + timings["predicted_ms"]) / 1000
            yield chunk


async def start(name: str, home: Path) -> str:
    llm = LLMClient(get_settings().model_copy(update={"llm_provider": "local", "playground_home": home}))
    llm.backend = backend = TimedBackend(llm.settings, EMBEDDED_CONTEXT_TOKENS)
    events, began = list[Event](), time.monotonic()
    await backend.prepare(RunContext(), llm.model_for("llm"))
    loaded = time.monotonic()
    response = await agent_class(name)(llm=llm).execute(TASK, listeners=[events.append], isolated=True)
    llm.close()
    first = next(event for event in events if isinstance(event, WireReply))
    return (
        f"{first.input_tokens} tokens, loading {loaded - began:.1f} s, then {backend.first_token_at - loaded:.1f} s "
        f"to the first token; the run takes {response.seconds / backend.runtime_seconds:.2f} times the runtime's own"
    )


if __name__ == "__main__":
    for agent_name in sys.argv[1:] or ["direct", "react"]:
        with tempfile.TemporaryDirectory() as scratch:
            for which in ("first", "second"):
                print(f"{agent_name}, {which} start: {asyncio.run(start(agent_name, Path(scratch)))}", flush=True)
