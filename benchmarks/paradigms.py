"""Measures each paradigm against a plain answer, and writes the recorded results and the README's chart.

python -m benchmarks.paradigms FOLDER [--sets A,B] [--limit N] [--jobs N]

FOLDER has a task file for each set below. The paragraphs of HotpotQA must be in the knowledge base `multihop`.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

from agent.core.budget import Budget
from benchmarks.paradigms_chart import draw
from console.experiments import Design, evaluate_tasks, keep, prepare
from lab.evaluation.rows import Variants
from lab.evaluation.task_file import read_tasks
from lab.papers.catalog import RECORDED, recorded
from lab.papers.reproduction import with_random_search

CHART = Path(__file__).parents[1] / "docs" / "paradigms.svg"
SECONDS_A_RUN = 20_000  # with many jobs on one slow server, a run spends most of its time waiting
SETS = {  # the file, the agents, and their tools
    "GSM-Hard": ("gsm-hard", ["react", "plan", "reflection", "code"], ["calculator"]),
    "HotpotQA": ("multihop", ["react", "plan"], ["rag_query"]),
    "GSM8K": ("gsm8k", ["vote"], []),
    "GSM8K, with a calculator": ("gsm8k", ["react"], ["calculator"]),
    "MGSM, Chinese": ("mgsm-zh", ["react", "vote"], ["calculator"]),
    "HumanEval": ("humaneval", ["reflexion"], []),
    "Game of 24": ("game24", ["tree"], []),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", help="the names of the files; by default all")
    parser.add_argument("--limit", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    for name, (file, agents, tools) in SETS.items():
        if given.sets and file not in given.sets.split(","):
            continue
        options = {"tool_names": tools, "knowledge_base": "multihop" if "rag_query" in tools else "default"}
        design = Design(Variants(agents), options, Budget(seconds=SECONDS_A_RUN), 1, given.jobs)
        entrants, runner = prepare(design)
        entrants = [  # as in PAL, the program does its own arithmetic
            replace(one, options=one.options | {"tool_names": []}) if one.row.agent == "code" else one
            for one in with_random_search(entrants)
        ]
        tasks = read_tasks(str(given.folder / f"{file}.jsonl"))[: given.limit]
        keep(experiment := evaluate_tasks(file, tasks, entrants, runner, design, fresh=False), None)
        rows = [asdict(replace(row, seconds_per_task=0)) for row in experiment.summaries()]  # time is the machine's
        sets = json.loads(RECORDED.read_bytes())["sets"] | {name: rows}
        in_order = {name: sets[name] for name in SETS if name in sets}
        RECORDED.write_text(
            json.dumps({"model": experiment.models[0], "sets": in_order}, indent=1) + "\n", encoding="utf-8"
        )
    CHART.write_text(draw(recorded().sets), encoding="utf-8")


if __name__ == "__main__":
    main()
