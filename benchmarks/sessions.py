"""Many sessions at once on the real server, against a scripted model that takes 2 s a call.

python -m benchmarks.sessions [--sessions 50] [--turns 5] [--route run|stream] [--stored]

Every setting has its default: the workspace agent with all its tools, recording, and memory extraction.
With --stored, the server starts cold. Each session has memories, uploads a document, and searches in every turn. That
needs the default encoders to be downloaded already.
"""

import argparse
import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.loopback_model import LoopbackModel, clean_environment
from runtime.events import Json

LATENCY = 2.0
_SEARCH = "Search my documents."
_MARK = re.compile(r"mark-[0-9a-f]{8}")


def echo(body: Json) -> Json:
    """Every mark in the request, so that one from another session would show in the answer."""
    if "response_format" in body:
        return {"content": '{"memories": []}'}
    if body["messages"][-1]["role"] == "user" and _SEARCH in body["messages"][-1]["content"]:
        call = {"name": "rag_query", "arguments": '{"query": "deposit for the telescope"}'}
        return {"content": "", "tool_calls": [{"id": secrets.token_hex(4), "type": "function", "function": call}]}
    return {"content": "I have seen " + " and ".join(_MARK.findall(json.dumps(body["messages"])))}


async def store_things(client: httpx2.AsyncClient, session: str, faults: Counter[str]) -> None:
    number = secrets.randbelow(10**6)
    handout = (
        f"# Room {number}\nThe deposit for the telescope in room {number} is {number % 90} euros. Ask at the desk."
    )
    replies = [
        await client.post("/page/knowledge/upload?kb=default", files={"file": (f"{number}.md", handout.encode())})
    ]
    for text in ("I live in Oslo", "I like green tea", f"My locker is number {number}"):
        replies.append(await client.post(f"/page/memories/add?session={session}", json={"text": text}))
    faults["errors"] += sum(reply.is_error for reply in replies)


async def converse(client: httpx2.AsyncClient, options: argparse.Namespace, faults: Counter[str]) -> list[float]:
    mark, seconds = f"mark-{secrets.token_hex(4)}", []
    if options.stored:
        await store_things(client, mark, faults)
    for _ in range(options.turns):
        began, prompt = time.monotonic(), f"This is {mark}. {_SEARCH * options.stored}"
        reply = await client.post(f"/agent/{options.route}", json={"prompt": prompt, "session_id": mark})
        seconds.append(time.monotonic() - began)
        has_failed = re.search(r'"is_error": true|Only keywords|reranker failed', reply.text)
        faults["errors"] += reply.is_error or '"stop_reason": "answered"' not in reply.text or bool(has_failed)
        faults["crossed"] += set(_MARK.findall(reply.text)) != {mark}
    return seconds


async def measure(url: str, options: argparse.Namespace) -> Json:
    """The class comes first, so that it meets a server that has served nobody."""
    faults = Counter[str]()
    async with httpx2.AsyncClient(base_url=url, trust_env=False, timeout=120) as client:
        conversations = await asyncio.gather(*(converse(client, options, faults) for _ in range(options.sessions)))
        alone = await converse(client, options, faults)
    together = [seconds for conversation in conversations for seconds in conversation]
    return {
        "median_alone": round(median(alone), 3),
        "median_together": round(median(together), 3),
        "slowest_together": round(max(together), 3),
        "ratio": round(median(together) / median(alone), 2),
        "turns": len(together),
        **faults,
    }


@contextmanager
def serving(home: str, model_url: str) -> Iterator[str]:
    command = [sys.executable, str(Path(__file__).parents[1] / "main.py"), "serve", "--port", "0"]
    environment = clean_environment(home, model_url) | {
        name: os.environ[name] for name in os.environ.keys() & {"HF_HOME"}
    }
    with subprocess.Popen(
        command, env=environment, cwd=home, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as server:
        try:
            assert server.stderr
            if not (url := re.search(r"http://\S+", text := server.stderr.readline().decode())):
                sys.exit(text)
            yield url[0]
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--route", choices=["run", "stream"], default="stream")
    parser.add_argument("--stored", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, LoopbackModel(echo, LATENCY) as model, serving(home, model.url) as url:
        print(json.dumps(asyncio.run(measure(url, options))))


if __name__ == "__main__":
    main()
