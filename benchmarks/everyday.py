"""The last evaluation of the everyday set, turn by turn: by language, and by agent.

playground eval everyday-test
python -m benchmarks.everyday everyday-test
"""

import sys
from collections import defaultdict

from lab.evaluation.experiment import ExperimentStore, read_experiment
from lab.evaluation.result import Result
from lab.evaluation.summary import checks_passed
from lab.evaluation.task_file import read_tasks
from lab.replay.calls import tally_of
from runtime.record.run_store import RunStore
from runtime.sources import environment
from runtime.text import citations
from runtime.text.chinese import script_of


def main(suite: str) -> None:
    experiment = read_experiment(ExperimentStore(environment.home()).find("last"))
    tasks, runs = {task.id: task for task in read_tasks(suite)}, RunStore(environment.home())
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    false_citations: dict[str, int] = defaultdict(int)
    for result in experiment.results:
        task = tasks[result.task]
        language = "Chinese" if any(script_of(one.question) for one in task.turns or [task]) else "English"
        for turn in result.turns or [result]:
            for group in ("all", language, result.agent):
                groups[result.row, group].append(turn)
            retrievals = tally_of(runs.open(turn.run_id)).retrievals
            false_citations[result.row] += bool(citations.check(turn.answer, retrievals)[1])
    for (row, group), turns in sorted(groups.items()):
        shares = ", ".join(f"{name} {passed}/{made}" for name, (passed, made) in sorted(checks_passed(turns).items()))
        print(f"{row}, {group}: {shares}, {sum(turn.tokens for turn in turns) / len(turns):.0f} tokens a turn")
    print("Answers with a citation that points nowhere:", dict(false_citations))


if __name__ == "__main__":
    main(sys.argv[1])
