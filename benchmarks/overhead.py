"""What this project costs beside a bare SDK loop and four frameworks, on a scripted model with no latency.

python -m benchmarks.overhead [--rounds 5] [--environments FOLDER] [--only A,B]

Everyone streams, and is timed from outside, by the model's server. The peers are installed with uv, each into an
environment of its own, which is thrown away unless --environments keeps it. Peak memory needs Linux.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from benchmarks.loopback_model import LoopbackModel, clean_environment
from runtime.events import Json

HERE = Path(__file__).parent
PLAYGROUND = [sys.executable, str(HERE.parent / "main.py")]
TASK, ANSWER = "Add up the numbers.", "That is all."
OURS, BARE = "playground", "openai"
PEERS = {
    BARE: ["openai"],
    "smolagents": ["smolagents[openai]"],
    "openai-agents": ["openai-agents"],
    "pydantic-ai": ["pydantic-ai-slim[openai]"],
    "langgraph": ["langgraph", "langchain", "langchain-openai"],
}

Command = Callable[[str], list[str]]  # given the name of the one tool


@dataclass(frozen=True)
class Timing:
    start: float  # from starting the process to its first request
    step: float  # from a reply to the next request, on average
    peak_bytes: int


def timed(command: list[str], home: str, tool: str = "calculator", steps: int = 0, calls: int = 1) -> Timing:
    """The model asks for `calls` at once, `steps` times over, and then answers."""
    peak = 0

    def reply(body: Json) -> Json:
        nonlocal peak
        if (step := len(model.calls)) < steps:
            asked = [{"key": n} if tool == "slow_lookup" else {"expression": f"{step} + 1000"} for n in range(calls)]
            return {"content": "I need the tool.", "tool_calls": _calls(tool, step, asked)}
        peak = _peak_memory(process.pid)
        ends_with_a_tool = any(one["function"]["name"] == "final_answer" for one in body["tools"])
        results.append(json.dumps(body["messages"][-calls:]))
        return (
            {"tool_calls": _calls("final_answer", step, [{"answer": ANSWER}])}
            if ends_with_a_tool
            else {"content": ANSWER}
        )

    results: list[str] = []
    with LoopbackModel(reply) as model, tempfile.TemporaryFile() as trace:
        environment, began = clean_environment(home, model.url), time.perf_counter()
        process = subprocess.Popen(
            command, env=environment, cwd=home, stdin=subprocess.DEVNULL, stdout=trace, stderr=trace
        )
        process.wait()
        trace.seek(0)
        output = trace.read().decode(errors="replace")
    tool_ran = not steps or tool == "slow_lookup" or str(steps + 999) in "".join(results)
    if ANSWER not in output or len(model.calls) != steps + 1 or not tool_ran:
        sys.exit(f"{command} did not do the task:\n{output[-2000:]}")
    gaps = [arrived - replied for (_, replied), (arrived, _) in pairwise(model.calls)]
    return Timing(model.calls[0][0] - began, mean(gaps or [0]), peak)


def _calls(tool: str, step: int, arguments: list[Json]) -> list[Json]:
    return [
        {"id": f"call{step}-{number}", "type": "function", "function": {"name": tool, "arguments": json.dumps(one)}}
        for number, one in enumerate(arguments)
    ]


def _peak_memory(pid: int) -> int:
    with suppress(OSError):
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(encoding="utf-8"))[0])
    return 0


def ours(tool: str) -> list[str]:
    plugin = ["--plugin", str(HERE / "peers" / "slow_tool.py")] * (tool == "slow_lookup")
    return [*PLAYGROUND, "run", "react", TASK, "--tools", tool, "--max-steps", "1000", *plugin]


def installed(peer: str, environments: Path) -> Command:
    python = str(environments / peer / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    if not Path(python).exists():
        subprocess.run(["uv", "venv", "-q", "-p", sys.executable, environments / peer], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "-p", python, *PEERS[peer]], check=True)
    return lambda tool: [python, str(HERE / "peers" / f"with_{peer.replace('-', '_')}.py"), TASK, tool]


def one_round(command: Command, home: str) -> dict[str, float]:
    short, long = (timed(command("calculator"), home, steps=steps) for steps in (20, 200))
    return {
        "start to first request, ms": 1000 * short.start,
        "a step of 20, ms": 1000 * short.step,
        "a step of 200, ms": 1000 * long.step,
        "peak memory of 20 steps, MB": short.peak_bytes / 1e6,
        "8 calls of 0.5 s, s": timed(command("slow_lookup"), home, "slow_lookup", steps=1, calls=8).step,
    }


def compare(contenders: dict[str, Command], home: str, rounds: int) -> None:
    for command in contenders.values():
        timed(command("calculator"), home, steps=1)  # compiles its bytecode
    samples = [{name: one_round(command, home) for name, command in contenders.items()} for _ in range(rounds)]
    print("", *contenders, "ours / best framework", sep=" | ")
    for measure in samples[0][OURS]:
        medians = {name: median(sample[name][measure] for sample in samples) for name in contenders}
        best = min((value for name, value in medians.items() if name not in (OURS, BARE)), default=0)
        print(
            measure, *(f"{value:.4g}" for value in medians.values()), best and f"{medians[OURS] / best:.2f}", sep=" | "
        )


def start_up(home: str, rounds: int) -> None:
    def whole(*command: str) -> float:
        began, environment = time.perf_counter(), clean_environment(home, "http://127.0.0.1:9")
        subprocess.run(command, env=environment, cwd=home, input=b"0\n", capture_output=True, check=True)
        return time.perf_counter() - began

    with_every_tool = [*PLAYGROUND, "run", "react", TASK]
    measures: dict[str, Callable[[], float]] = {
        "the menu": lambda: whole(*PLAYGROUND),
        "--help": lambda: whole(*PLAYGROUND, "--help"),
        "first request, --tools calculator": lambda: timed(ours("calculator"), home).start,
        "first request, default tools": lambda: timed(with_every_tool, home).start,
        "the same in a new home": lambda: timed(with_every_tool, tempfile.mkdtemp(dir=home)).start,
    }
    for name, measure in measures.items():
        print(f"{name}: {1000 * median(measure() for _ in range(rounds)):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--environments", type=Path)
    parser.add_argument("--only", default=",".join(PEERS), help="the peers to run; empty for none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        environments = (options.environments or Path(home)).absolute()
        peers = {peer: installed(peer, environments) for peer in PEERS if peer in options.only.split(",")}
        compare({OURS: ours, **peers}, home, options.rounds)
        start_up(home, options.rounds)


if __name__ == "__main__":
    main()
