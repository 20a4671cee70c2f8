"""Many sessions at once on the real server, against a scripted model that takes 2 s a call.

python -m benchmarks.sessions [--sessions 50] [--turns 5] [--route run|stream]

Every setting has its default: the workspace agent with all its tools, recording, and memory extraction.
"""

import argparse
import asyncio
import json
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.loopback_model import LoopbackModel, clean_environment
from runtime.events import Json

LATENCY = 2.0
_MARK = re.compile(r"mark-[0-9a-f]{8}")


def echo(body: Json) -> Json:
    """Every mark in the request, so that one from another session would show in the answer."""
    if "response_format" in body:
        return {"content": '{"memories": []}'}
    return {"content": "I have seen " + " and ".join(_MARK.findall(json.dumps(body["messages"])))}


async def converse(client: httpx2.AsyncClient, route: str, turns: int, faults: Counter[str]) -> list[float]:
    mark, seconds = f"mark-{secrets.token_hex(4)}", []
    for _ in range(turns):
        began = time.monotonic()
        reply = await client.post(f"/agent/{route}", json={"prompt": f"This is {mark}.", "session_id": mark})
        seconds.append(time.monotonic() - began)
        faults["errors"] += reply.is_error or '"stop_reason": "answered"' not in reply.text
        faults["crossed"] += set(_MARK.findall(reply.text)) != {mark}
    return seconds


async def measure(url: str, route: str, sessions: int, turns: int) -> Json:
    faults = Counter[str]()
    async with httpx2.AsyncClient(base_url=url, trust_env=False, timeout=120) as client:
        await converse(client, route, 1, faults)  # the first turn of a process loads the tools
        alone = await converse(client, route, turns, faults)
        conversations = await asyncio.gather(*(converse(client, route, turns, faults) for _ in range(sessions)))
    together = [seconds for conversation in conversations for seconds in conversation]
    return {
        "median_alone": round(median(alone), 3),
        "median_together": round(median(together), 3),
        "slowest_together": round(max(together), 3),
        "ratio": round(median(together) / median(alone), 2),
        "turns": len(together),
        **faults,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--route", choices=["run", "stream"], default="stream")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, LoopbackModel(echo, LATENCY) as model:
        command = [sys.executable, str(Path(__file__).parents[1] / "main.py"), "serve", "--port", "0"]
        environment = clean_environment(home, model.url)
        with subprocess.Popen(
            command, env=environment, cwd=home, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as server:
            try:
                assert server.stderr
                if not (url := re.search(r"http://\S+", text := server.stderr.readline().decode())):
                    sys.exit(text)
                print(json.dumps(asyncio.run(measure(url[0], options.route, options.sessions, options.turns))))
            finally:
                server.kill()


if __name__ == "__main__":
    main()
