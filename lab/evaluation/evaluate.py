"""Evaluate: a file of tasks through several agents. A saved result is used again if it still holds."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lab.evaluation.progress import Progress, Saved
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant
from lab.evaluation.running import Runner
from lab.evaluation.set_up import grading_of, is_graded_live, what_is_asked
from lab.scoring.helper import Helper
from lab.scoring.task import Task
from llm.calling.spending import nothing_is_left
from runtime.errors import SetUpError
from runtime.events import Event, Failure, Listener
from runtime.i18n import t
from runtime.threads import all_of


@dataclass(frozen=True)
class _Run:
    entrant: Entrant
    task: Task
    sample: int
    key: str
    progress: Progress


class Evaluation:
    def __init__(
        self,
        entrants: Sequence[Entrant],
        tasks: Sequence[Task],
        runner: Runner,
        *,
        repeat: int = 1,
        fresh: bool = False,
    ) -> None:
        self._runner = runner
        working = [one for entrant in entrants for one in entrant.by_agent.values() or [entrant]]
        self._progress = {one.row: Progress(one, runner.budget_of(one)) for one in working}
        self._by_task = [
            [
                _Run(entrant, task, sample, f"{key}-{sample}", self._progress[entrant.row])
                for entrant in (one.for_task(task) for one in entrants)
                for sample in range(1, repeat + 1)
            ]
            for key, task in zip(_keys_of(tasks, runner.player or runner.judge), tasks, strict=True)
        ]
        runs = [run for runs in self._by_task for run in runs]
        if fresh:
            for progress in self._progress.values():
                progress.forget({run.key for run in runs})
        for run in (run for run in runs if run.key in run.progress.saved and is_graded_live(run.task)):
            if not self._still_holds(run.task, run.progress.saved[run.key]):
                del run.progress.saved[run.key]
        self.total, self.done = len(runs), sum(run.key in run.progress.saved for run in runs)

    async def run(self, on_result: Callable[[Task, Result], None], listeners: Sequence[Listener] = ()) -> list[Result]:
        """`on_result` hears of the new runs. All the results are returned, in the order of the tasks."""
        waiting, results = iter(enumerate(self._by_task)), dict[int, list[Result]]()
        stops: list[SetUpError] = []

        async def result_of(run: _Run) -> Result:
            if saved := run.progress.saved.get(run.key):
                return await self._reused(run, saved)
            wrong_settings: list[str] = []

            def watch(event: Event) -> None:
                if isinstance(event, Failure) and event.is_set_up:
                    wrong_settings.append(event.error)

            _, result = await self._runner.run(run.entrant, run.task, run.sample, [*listeners, watch])
            if result.failed and wrong_settings:
                kept = t("The evaluation has stopped. Its finished runs are kept.")
                stop = SetUpError(f"{wrong_settings[0]} {kept}")
                if not nothing_is_left():
                    raise stop
                # Raising would cancel runs whose replies are paid for. The others end at their next request.
                stops.append(stop)
                return result
            run.progress.add(run.key, result, grading_of(run.task, result, self._runner.judge))
            on_result(run.task, result)
            return result

        async def job() -> None:
            for number, runs in waiting:
                if not stops:
                    results[number] = await all_of(map(result_of, runs))

        await all_of(job() for _ in range(self._runner.jobs))
        if stops:
            raise stops[0]
        for progress in self._progress.values():
            progress.finish()
        return [result for number in sorted(results) for result in results[number]]

    async def _reused(self, run: _Run, saved: Saved) -> Result:
        """A new expected answer, scorer or price needs no new run."""
        row, result = run.entrant.row, saved.result
        result = replace(
            result, agent=row.agent, row=row.name, task=run.task.id, cost=result.usage.cost(run.entrant.llm.prices)
        )
        if not self._still_holds(run.task, saved):
            result = await self._runner.grade(run.task, result)
            if grading := grading_of(run.task, result, self._runner.judge):
                run.progress.regraded(run.key, result, grading)
        return result

    def _still_holds(self, task: Task, saved: Saved) -> bool:
        return bool(saved.grading) and saved.grading == grading_of(task, saved.result, self._runner.judge)


def _keys_of(tasks: Sequence[Task], player: Helper) -> list[str]:
    """By what is asked, so that tasks can be added or reordered. A task that is listed twice is run twice."""
    seen: Counter[str] = Counter()
    keys = []
    for task in tasks:
        seen[content := what_is_asked(task, player)] += 1
        keys.append(f"{content}-{seen[content]}")
    return keys
