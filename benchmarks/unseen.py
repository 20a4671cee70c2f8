"""Measures each paradigm against its baseline. Each result is kept at once, so the work can go on on another day.

python -m benchmarks.unseen FOLDER [--sets A,B] [--limit N]
python -m benchmarks.unseen

FOLDER has a task file for each public set below. The paragraphs of HotpotQA must be in the knowledge base `multihop`.
With no folder, it prints the comparisons that the kept results give.
"""

import argparse
import asyncio
import json
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from agent.core.budget import Budget
from console.experiments import Design, prepare
from lab.evaluation.rows import Variants
from lab.evaluation.task_file import SUITES, read_tasks
from runtime.events import Json

RESULTS = Path(__file__).with_name("data") / "unseen_results.jsonl"


@dataclass(frozen=True)
class Comparison:
    agent: str
    tasks: str
    count: int
    tools: tuple[str, ...] = ()
    baseline: str = "direct"


# They were fixed before any was run, and each is reported whatever it shows. So none needs a correction for the others.
COMPARISONS = (
    Comparison("react", "gsm-hard", 100, ("calculator",)),
    Comparison("code", "gsm-hard", 100),
    Comparison("plan", "gsm-hard", 100, ("calculator",)),
    Comparison("vote", "mgsm-zh", 100),
    Comparison("reflexion", "humaneval", 64),
    Comparison("tree", "game24", 50),
    Comparison("reflection", "constraints-test", 100, baseline="react"),  # which is its draft, with no review
    Comparison("react", "multihop", 50, ("rag_query",)),  # these tasks were used to develop the prompts
)


def kept() -> dict[tuple[str, str, str], Json]:
    lines = RESULTS.read_text(encoding="utf-8").splitlines() if RESULTS.exists() else []
    return {(one["set"], one["agent"], one["task"]): one for one in map(json.loads, lines)}


async def measure(comparison: Comparison, folder: Path, limit: int | None) -> None:
    """Neither the tasks nor the answers are shown or kept, so that the set stays unseen."""
    agents, name = [comparison.baseline, comparison.agent], comparison.tasks
    file = (SUITES if name == "constraints-test" else folder) / f"{name}.jsonl"
    base = name if "rag_query" in comparison.tools else "default"
    design = Design(Variants(agents), {"tool_names": list(comparison.tools), "knowledge_base": base}, Budget(), 1)
    entrants, runner = await asyncio.to_thread(prepare, design)
    done = kept()
    for task in read_tasks(str(file))[: comparison.count][:limit]:
        for entrant in (one for one in entrants if one.row.agent in agents):
            if (name, entrant.row.agent, task.id) not in done:
                _, result = await runner.run(entrant, task, 1, [])
                if result.failed and not result.tokens:  # the model was not reached, which says nothing of the agent
                    raise SystemExit(result.answer)
                fields = ("agent", "task", "model", "correct", "unscored", "failed", "tokens", "requests", "seconds")
                with RESULTS.open("a", encoding="utf-8") as results:
                    print(json.dumps({"set": name} | {key: getattr(result, key) for key in fields}), file=results)


def difference_interval(wins: int, losses: int, tasks: int) -> tuple[float, float]:
    """The 95% interval of a difference on the same tasks (Bonett and Price, 2012). It holds for few tasks too."""
    won, lost = (wins + 1) / (tasks + 2), (losses + 1) / (tasks + 2)
    spread = 1.96 * math.sqrt((won + lost - (won - lost) ** 2) / (tasks + 2))
    return max(-1.0, won - lost - spread), min(1.0, won - lost + spread)


def in_words(comparison: Comparison) -> str:
    results, title = kept(), f"{comparison.agent} against {comparison.baseline} on {comparison.tasks}"
    pairs = [
        (one, other)
        for (name, agent, task), one in results.items()
        if (name, agent) == (comparison.tasks, comparison.agent)
        and (other := results.get((name, comparison.baseline, task)))
    ]
    if not pairs:
        return f"{title}: not measured"
    gains = [one["correct"] - other["correct"] for one, other in pairs]
    low, high = difference_interval(gains.count(1), gains.count(-1), len(pairs))
    means = (
        f"{key} {fmean(one[key] for one, _ in pairs):{form}} against {fmean(other[key] for _, other in pairs):{form}}"
        for key, form in (("correct", ".0%"), ("tokens", ",.0f"), ("seconds", ".0f"))
    )
    points = f"{100 * fmean(gains):+.0f} points ({100 * low:+.0f} to {100 * high:+.0f})"
    return f"{title}, {len(pairs)} of {comparison.count} tasks: {points}; {'; '.join(means)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--sets", help="the names of the files; by default all")
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    for comparison in COMPARISONS:
        if given.folder and comparison.tasks in (given.sets or comparison.tasks).split(","):
            asyncio.run(measure(comparison, given.folder, given.limit))
        print(in_words(comparison), flush=True)


if __name__ == "__main__":
    main()
