"""A class at work on one server, with a scripted model: each account chats, checks an exercise and evaluates at once.

python -m benchmarks.classroom [--working 40] [--stored 400]
"""

import argparse
import json
import os
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil

from course.catalog import find_unit
from course.classroom import accounts
from course.exercises import starter_files
from runtime.settings import reload_settings
from tests.support.encoders import Encoders
from tests.support.loopback import Http
from tests.support.model import USAGE, Model, say
from tests.support.server import events_of, serving
from web import warm_up

MODEL_SECONDS = 0.5


def reply(body: dict[str, object]) -> Http:
    """It repeats every person's word that it is sent, so anything that crosses shows in an answer."""
    words = sorted(set(re.findall(r"word\d+x", json.dumps(body))))
    return Http(say(" ".join(words) or "Fine.").body, content_type="text/event-stream", delay=MODEL_SECONDS)


def work(url: str, word: str, token: str) -> dict[str, float]:
    """The seconds that each of the three took."""
    seconds, began = {}, time.monotonic()
    with httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=300) as api:
        for _ in range(2):
            turn = api.post("/agent/run", json={"prompt": f"I am {word}", "agent": "chat", "session_id": "default"})
            assert turn.json()["answer"] == word, turn.text
        seconds["chat turn"] = (time.monotonic() - began) / 2
        began, code = time.monotonic(), starter_files(find_unit("guard"))["exercise.py"]
        assert "is not written yet" in api.post("/page/learn/check?name=guard", json={"code": code}).text
        seconds["check"] = time.monotonic() - began
        began, tasks = time.monotonic(), f"question,answer\nSay {word},{word}\nAgain {word},{word}"
        api.post("/page/evaluate/upload", files={"file": ("mine.csv", tasks.encode())}).raise_for_status()
        address = api.post("/page/evaluate?session=default", json={"tasks": "mine.csv", "agents": ["react"]}).json()
        ending = events_of(api.get(f"/page/jobs/{address['address'].partition('job=')[2]}").text)[-2]
        marks = api.get("/page/experiments/export", params={"id": ending["address"][-10:], "ending": "csv"}).text
        assert set(re.findall(r"word\d+x", marks)) == {word}, marks
        seconds["evaluation"] = time.monotonic() - began
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--working", type=int, default=40)
    parser.add_argument("--stored", type=int, default=40)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Model() as model, Encoders() as encoders:
        Path(home, "mcp.json").write_bytes(b'{"mcpServers": {}}')
        os.environ.update(
            PLAYGROUND_HOME=home, MCP_CONFIG=f"{home}/mcp.json", PLAYGROUND_LANG="en", RAG_RERANK_MODEL="none"
        )
        os.environ.update(LLM_BASE_URL=f"{model.url}/v1", LLM_MODEL="scripted", EMBEDDING_BASE_URL=f"{encoders.url}/v1")
        reload_settings()
        model.otherwise = reply
        tokens = accounts.add(
            [(f"word{number}x", accounts.Spending(max_tokens=10**6)) for number in range(given.stored)]
        )
        warm_up.import_everything()
        with serving() as api, ThreadPoolExecutor(given.working) as pool:
            done = list(pool.map(lambda pair: work(str(api.base_url), *pair), [*tokens.items()][: given.working]))
            time.sleep(2)  # for the last extractions of memories
        calls = sum(seen.path.endswith("completions") for seen in model.seen)
        sent = calls * (USAGE["prompt_tokens"] + USAGE["completion_tokens"])  # type: ignore[operator]
        counted = sum(one.tokens for one in accounts.accounts())
        assert sent == counted == accounts.classroom().tokens, (sent, counted)
    print(f"{given.working} of {given.stored} accounts, {calls} calls, {counted} tokens sent and counted")
    for name in done[0]:
        times = [one[name] for one in done]
        print(f"{name}: median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")
    print(f"memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
