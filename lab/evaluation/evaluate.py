"""Evaluate: a file of tasks through several agents, each scored against the baseline."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import mean
from typing import Literal

from agent.core.agent import Agent
from agent.registry import BASELINE
from lab.evaluation.compare import Entry, compare
from lab.evaluation.progress import Progress, Result, keys_of
from lab.evaluation.significance import sign_test, wilson_interval
from lab.evaluation.task_file import Task
from runtime.events import Listener

SIGNIFICANCE = 0.05

Verdict = Literal["baseline", "better", "worse", "tie"]


@dataclass(frozen=True)
class Summary:
    agent: str
    tasks: int
    correct: int
    errors: int
    accuracy: float
    interval: tuple[float, float]
    difference: float  # from the baseline, on the same tasks
    wins: int
    losses: int
    p_value: float
    verdict: Verdict
    tokens_per_task: float
    seconds_per_task: float


class Evaluation:
    def __init__(self, agents: Sequence[Agent], tasks: Sequence[Task], *, fresh: bool = False) -> None:
        self._agents, self._tasks = agents, dict(zip(keys_of(tasks), tasks, strict=True))
        self._progress = {agent.name: Progress(agent) for agent in agents}
        for progress in self._progress.values() if fresh else ():
            progress.forget(list(self._tasks))
        self.total = len(agents) * len(tasks)

    @property
    def results(self) -> list[Result]:
        saved = [progress.results for progress in self._progress.values()]
        return [
            replace(results[key], task=task.id)
            for key, task in self._tasks.items()
            for results in saved
            if key in results
        ]

    async def run(self, on_result: Callable[[Result], None], listeners: Sequence[Listener] = ()) -> list[Summary]:
        for key, task in self._tasks.items():

            def save(entry: Entry, key: str = key, task: Task = task) -> None:
                response = entry.response
                result = Result(
                    agent=response.agent,
                    task=task.id,
                    correct=bool(entry.correct),
                    failed=not response.ok,
                    answer=response.error or response.answer,
                    tokens=response.usage.total,
                    seconds=response.seconds,
                    run_id=response.run_id,
                )
                self._progress[response.agent].add(key, result)
                on_result(result)

            remaining = [agent for agent in self._agents if key not in self._progress[agent.name].results]
            await compare(remaining, task.question, task.answer, task.scorer, save, lambda _: listeners)
        for progress in self._progress.values():
            progress.finish()
        by_agent = {name: [saved.results[key] for key in self._tasks] for name, saved in self._progress.items()}
        return [summarise(results, by_agent[BASELINE]) for results in by_agent.values()]


def summarise(results: Sequence[Result], baseline: Sequence[Result]) -> Summary:
    pairs = Counter((mine.correct, theirs.correct) for mine, theirs in zip(results, baseline, strict=True))
    wins, losses, right = pairs[True, False], pairs[False, True], sum(result.correct for result in results)
    chance, agent = sign_test(wins, losses), results[0].agent
    return Summary(
        agent=agent,
        tasks=len(results),
        correct=right,
        errors=sum(result.failed for result in results),
        accuracy=right / len(results),
        interval=wilson_interval(right, len(results)),
        difference=(wins - losses) / len(results),
        wins=wins,
        losses=losses,
        p_value=chance,
        verdict="baseline" if agent == BASELINE else _verdict(wins, losses, chance),
        tokens_per_task=mean(result.tokens for result in results),
        seconds_per_task=mean(result.seconds for result in results),
    )


def _verdict(wins: int, losses: int, chance: float) -> Verdict:
    if chance >= SIGNIFICANCE:
        return "tie"
    return "better" if wins > losses else "worse"
