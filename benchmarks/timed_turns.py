"""Takes the turns for `turn_time.py`, and prints a line of JSON for each. It runs the code in the working folder."""

import json
import os
import sys
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

sys.path.insert(0, "")

from agent.registry import agent_class
from llm.llm_client import get_llm_client
from runtime import clock
from runtime.events import Event, Json, ToolRequest, ToolResult

TYPING_SECONDS = 2  # between two messages; memory extraction has begun by then
WARM_UP = ("Hello.", "What is 12 * 13?")  # so that the fixed starts of the prompts are saved, as from the second day on


def note_requests(backend: Any, requests: list[Json]) -> None:
    """With llama.cpp's own timings, which come with the last chunk."""
    stream = backend.stream

    async def noted(body: Json, *, background: bool) -> AsyncGenerator[Json]:
        began, timings = time.monotonic(), dict[str, Any]()
        async with aclosing(stream(body, background=background)) as chunks:
            async for chunk in chunks:
                timings = chunk.get("timings", timings)
                yield chunk
        if timings and not background:
            text = "\n".join(message["content"] for message in body["messages"])
            requests.append(timings | {"text": text, "seconds": time.monotonic() - began})

    backend.stream = noted


def take_turn(agent: Any, message: str, requests: list[Json]) -> Json:
    events, began = list[Event](), time.monotonic()
    requests.clear()
    response = agent.run_sync(message, listeners=[events.append])
    reading, writing = (sum(one[part] for one in requests) / 1000 for part in ("prompt_ms", "predicted_ms"))
    ended = {event.place: event.at for event in events if isinstance(event, ToolResult)}
    return {
        "agent": agent.name,
        "answer": response.answer,
        "seconds": time.monotonic() - began,
        "reading": reading,
        "writing": writing,
        "tools": sum(ended.get(one.place, one.at) - one.at for one in events if isinstance(one, ToolRequest)),
        "waiting": sum(one["seconds"] for one in requests) - reading - writing,
        "tokens": response.usage.total,
        "requests": requests,
    }


def main(today: str, tasks: list[Json]) -> None:
    vars(clock).update(today=lambda: today, local_date=lambda _: today)  # earlier turns are of that day too
    llm, requests, warm = get_llm_client(), list[Json](), set[str]()
    note_requests(llm.backend, requests)
    for number, task in enumerate(tasks):
        kind = agent_class(task["agent"])
        for message in WARM_UP * (task["agent"] not in warm):
            kind(session=f"warm-{number}").run_sync(message)
        warm.add(task["agent"])
        agent = kind(session=f"task-{number}")
        for index, message in enumerate(task["messages"]):
            time.sleep(TYPING_SECONDS * bool(index))
            print(json.dumps(take_turn(agent, message, requests)), flush=True)
    llm.close()
    os._exit(0)  # an ordinary exit would wait for the extractions


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
