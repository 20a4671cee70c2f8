"""Measures each paradigm against its baseline. Each verdict is kept at once, so the work can go on on another day.

python -m benchmarks.paradigms [FOLDER] [--agents A,B] [--sets A,B] [--limit N]

FOLDER has a task file for each public set below. The paragraphs of HotpotQA must be in the knowledge base `multihop`.
With or without it, the kept verdicts then go into the results of `playground reproduce` and into the README's chart.
"""

import argparse
import asyncio
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from agent.core.budget import Budget
from agent.registry import BASELINE
from benchmarks.paradigms_chart import draw
from console.experiments import Design, prepare
from lab.evaluation.result import Result
from lab.evaluation.rows import Row, Variants
from lab.evaluation.summary import summarise
from lab.evaluation.task_file import SUITES, read_tasks
from lab.papers.catalog import AT_RANDOM, RECORDED, Comparison, recorded
from lab.papers.reproduction import with_random_search

VERDICTS = Path(__file__).with_name("data") / "paradigm_verdicts.jsonl"
CHART = Path(__file__).parents[1] / "docs" / "paradigms.svg"
FEWEST_TASKS = 30  # a shorter comparison does not replace the recorded one
_KEPT = ("row", "agent", "task", "model", "correct", "unscored", "failed", "tokens", "requests", "seconds")


@dataclass(frozen=True)
class Planned:
    rows: tuple[str, ...]  # the baseline, any controls, and the paradigm
    title: str
    file: str
    count: int
    tools: tuple[str, ...] = ()
    unseen: bool = True

    @property
    def name(self) -> tuple[str, str]:
        return self.rows[-1], self.title


# They were fixed before any was run, and each is reported whatever it shows. So none needs a correction for the others.
PLANNED = (
    Planned((BASELINE, "react"), "GSM-Hard", "gsm-hard", 100, ("calculator",)),
    Planned((BASELINE, "react"), "HotpotQA", "multihop", 50, ("rag_query",), unseen=False),
    Planned((BASELINE, "react", "plan"), "GSM-Hard", "gsm-hard", 100, ("calculator",)),
    Planned(("react", "reflection"), "constraints-test", "constraints-test", 100),  # against a draft with no review
    Planned((BASELINE, "code"), "GSM-Hard", "gsm-hard", 100),
    Planned((BASELINE, "vote"), "MGSM, Chinese", "mgsm-zh", 100),
    Planned((BASELINE, "reflexion"), "HumanEval", "humaneval", 64),
    Planned((BASELINE, AT_RANDOM, "tree"), "Game of 24", "game24", 50),
)


def kept(planned: Planned) -> dict[tuple[str, str], Result]:
    """By row and task. Comparisons on one set share their rows."""
    lines = VERDICTS.read_text(encoding="utf-8").splitlines() if VERDICTS.exists() else []
    own = [one for one in map(json.loads, lines) if one.pop("set") == planned.file]
    return {(one["row"], one["task"]): Result(answer="", run_id="", **one) for one in own}


async def measure(planned: Planned, folder: Path, limit: int | None) -> None:
    """Neither the tasks nor the answers are shown or kept, so that the set stays unseen."""
    file = (SUITES if planned.file == "constraints-test" else folder) / f"{planned.file}.jsonl"
    base = planned.file if "rag_query" in planned.tools else "default"
    agents, options = [row for row in planned.rows if row != AT_RANDOM], {"tool_names": list(planned.tools)}
    design = Design(Variants(agents), options | {"knowledge_base": base}, Budget())
    entrants, runner = await asyncio.to_thread(prepare, design)
    done = kept(planned)
    for task in read_tasks(str(file))[: planned.count][:limit]:
        for entrant in with_random_search(entrants):
            if entrant.row.name in planned.rows and (entrant.row.name, task.id) not in done:
                _, result = await runner.run(entrant, task, 1, [])
                if result.failed and not result.tokens:  # the model was not reached, which says nothing of the agent
                    raise SystemExit(result.answer)
                with VERDICTS.open("a", encoding="utf-8") as verdicts:
                    print(
                        json.dumps({"set": planned.file} | {key: getattr(result, key) for key in _KEPT}), file=verdicts
                    )


def compared(planned: Planned) -> Comparison | None:
    """On the tasks that all its rows have reached."""
    results, baseline = kept(planned), planned.rows[0]
    tasks = [task for row, task in results if row == baseline and all((one, task) in results for one in planned.rows)]
    if not tasks:
        return None
    runs = [results[row, task] for row in planned.rows for task in tasks]
    rows = [Row(one.row, one.agent, one.model) for one in runs[:: len(tasks)]]
    each_alone = [summarise(list(dict.fromkeys([rows[0], row])), runs, 1, baseline)[-1] for row in rows]
    return Comparison(planned.title, [replace(row, seconds_per_task=0) for row in each_alone], planned.unseen)


def publish() -> None:
    comparisons = {(one.agent, one.tasks): one for one in recorded().comparisons}
    for planned in PLANNED:
        one = compared(planned)
        reached = one.rows[0].tasks if one else 0
        print(*planned.name, f"{reached} of {planned.count} tasks", one.gain if one else "", sep=" | ")
        if one and reached >= FEWEST_TASKS:
            comparisons[planned.name] = one
    latest = replace(recorded(), comparisons=[comparisons[one.name] for one in PLANNED if one.name in comparisons])
    RECORDED.write_text(json.dumps(asdict(latest), indent=1) + "\n", encoding="utf-8")
    CHART.write_text(draw(latest.comparisons), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--agents", default=",".join(one.rows[-1] for one in PLANNED), help="by default all")
    parser.add_argument(
        "--sets", default=",".join(one.file for one in PLANNED), help="the files' names; by default all"
    )
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    for planned in PLANNED if given.folder else ():
        if planned.rows[-1] in given.agents.split(",") and planned.file in given.sets.split(","):
            asyncio.run(measure(planned, given.folder, given.limit))
    publish()


if __name__ == "__main__":
    main()
