"""Where the time of an everyday turn goes on the embedded model, in this checkout or in another.

python -m benchmarks.turn_time [--suite everyday-test] [--every 3] [--checkout FOLDER]

FOLDER needs an environment of its own, in .venv. Tasks that bring tools or memories of their own are left out.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from lab.evaluation.task_file import read_tasks
from lab.everyday.stand_ins import TODAY, StandIns
from lab.scoring.checks import problem_with_the_words
from lab.scoring.task import Task
from runtime.events import Json

PARTS = ("seconds", "reading", "writing", "tools", "waiting", "tokens")
_SAME_TEXT = 16  # characters in a row


def timed(tasks: list[Task], checkout: Path | None) -> Iterator[Json]:
    python = checkout / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python" if checkout else sys.executable
    url, given = StandIns().url, [{"agent": task.for_agent, "messages": task.messages} for task in tasks]
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | dict.fromkeys(("WEATHER_BASE_URL", "GEOCODING_BASE_URL", "TAVILY_BASE_URL"), url)
        env |= {"WIKIPEDIA_BASE_URL": url + "/{lang}", "PLAYGROUND_HOME": home, "LLM_PROVIDER": "local"}
        subprocess.run([python, "main.py", "rag", "index"], cwd=checkout, env=env, stdout=sys.stderr, check=True)
        command = [python, "-P", Path(__file__).with_name("timed_turns.py"), TODAY, json.dumps(given)]
        with subprocess.Popen(command, cwd=checkout, env=env, stdout=subprocess.PIPE) as process:
            yield from map(json.loads, process.stdout or ())


def read_again(requests: list[Json]) -> float:
    """The tokens that were not cached, although an earlier request of the turn held their text."""
    earlier, tokens = "", 0.0
    for request in requests:
        text, read = request["text"], request["prompt_n"]
        starts = range(len(text) * request["cache_n"] // (request["cache_n"] + read), len(text))
        known = {at + n for at in starts if text[at : at + _SAME_TEXT] in earlier for n in range(_SAME_TEXT)}
        tokens += read * len(known & set(starts)) / len(starts)
        earlier += text
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--suite", default="everyday-test")
    parser.add_argument("--every", type=int, default=1, help="takes every Nth task of each agent")
    parser.add_argument("--checkout", type=lambda folder: Path(folder).resolve())
    given = parser.parse_args()
    plain = [task for task in read_tasks(given.suite) if not (task.extra_tools or task.memories)]
    agents = dict.fromkeys(task.for_agent for task in plain)
    tasks = [task for agent in agents for task in [one for one in plain if one.for_agent == agent][:: given.every]]

    groups: dict[str, list[Json]] = defaultdict(list)
    asked = [turn for task in tasks for turn in task.turns or [task]]
    for number, (task, turn) in enumerate(zip(asked, timed(tasks, given.checkout), strict=True), 1):
        turn["right"] = not problem_with_the_words(task, turn["answer"])
        print(f"{number}/{len(asked)}", turn["agent"], *(round(turn[part]) for part in PARTS), file=sys.stderr)
        for group in (turn["agent"], "all"):
            groups[group].append(turn)

    print("agent", "right", *PARTS, "read again", sep="\t")
    for group, turns in groups.items():
        before = sum(one["cache_n"] + one["prompt_n"] for turn in turns for one in turn["requests"][:-1])
        again = sum(read_again(turn["requests"]) for turn in turns) / (before or 1)
        means = (f"{fmean(turn[part] for turn in turns):.1f}" for part in PARTS)
        print(group, f"{sum(turn['right'] for turn in turns)}/{len(turns)}", *means, f"{again:.1%}", sep="\t")


if __name__ == "__main__":
    main()
