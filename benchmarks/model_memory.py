"""On the embedded model: the memory that its process holds, over many calls.

python -m benchmarks.model_memory [CALLS]

Three agents take turns, and each task is new, so the runtime's store of earlier prompts fills up. The replies are cut
short to save time. That changes nothing, because the memory for a whole context is taken when the model loads.
"""

import asyncio
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import psutil

from agent.registry import agent_class
from llm.llm_client import LLMClient
from runtime.context import RunContext
from runtime.events import Event, WireReply
from runtime.settings import get_settings

AGENTS = ("direct", "react", "reflection")
REPORT_EVERY = 10  # calls


def gigabytes() -> float:
    return max(child.memory_info().rss for child in psutil.Process().children()) / 1e9


async def measure(limit: int, home: Path) -> None:
    changes = {"llm_provider": "local", "playground_home": home, "llm_max_tokens": 4}
    llm = LLMClient(get_settings().model_copy(update=changes))
    await llm.backend.prepare(RunContext(), llm.model_for("llm"))
    print(f"loaded: {gigabytes():.2f} GB", flush=True)
    held: list[float] = []

    def after_each_call(event: Event) -> None:
        if isinstance(event, WireReply):
            held.append(gigabytes())
            if len(held) % REPORT_EVERY == 0:
                print(f"after {len(held)} calls: {held[-1]:.2f} GB", flush=True)

    names = cycle(AGENTS)
    while (done := len(held)) < limit:
        agent = agent_class(next(names))(llm=llm, tool_names=["calculator"])
        response = await agent.execute(f"What is {4817 + done} * 2953?", listeners=[after_each_call], isolated=True)
        if len(held) == done:
            sys.exit(response.error)
    print(f"most: {max(held):.2f} GB, and {psutil.Process().memory_info().rss / 1e9:.2f} GB for the playground itself")
    llm.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(int(sys.argv[1]) if sys.argv[1:] else 100, Path(scratch)))
