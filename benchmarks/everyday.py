"""The last evaluation of the everyday set, turn by turn: by language, and by agent.

playground eval everyday-test
python -m benchmarks.everyday everyday-test
"""

import re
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

# The names and numbers of the only worked example that these four agents are shown.
OF_THE_EXAMPLE = re.compile(r"21437|1457716|364429|364519|728768|\bcrates\b|\bcans\b|made-up example")


def main(suite: str) -> None:
    experiment = read_experiment(ExperimentStore(environment.home()).find("last"))
    tasks, runs = {task.id: task for task in read_tasks(suite)}, RunStore(environment.home())
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    false_citations: dict[str, int] = defaultdict(int)
    from_the_example: dict[str, int] = defaultdict(int)
    for result in experiment.results:
        task = tasks[result.task]
        language = "Chinese" if any(script_of(one.question) for one in task.turns or [task]) else "English"
        for turn in result.turns or [result]:
            for group in ("all", language, result.agent):
                groups[result.row, group].append(turn)
            tally = tally_of(runs.open(turn.run_id))
            false_citations[result.row] += bool(citations.check(turn.answer, tally.retrievals)[1])
            written = f"{turn.answer} {[call.arguments for call in tally.response.tool_calls]}"
            from_the_example[result.row] += bool(OF_THE_EXAMPLE.search(written.replace(",", "")))
    for (row, group), turns in sorted(groups.items()):
        shares = ", ".join(f"{name} {passed}/{made}" for name, (passed, made) in sorted(checks_passed(turns).items()))
        print(f"{row}, {group}: {shares}, {sum(turn.tokens for turn in turns) / len(turns):.0f} tokens a turn")
    print("Answers with a citation that points nowhere:", dict(false_citations))
    print("Turns with words of the worked example in a call or an answer:", dict(from_the_example))


if __name__ == "__main__":
    main(sys.argv[1])
