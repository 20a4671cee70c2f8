"""Evaluate: a file of tasks through several agents, saved as it goes, so that it can be interrupted and resumed."""

import hashlib
import inspect
import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Literal

from agent import prompts
from agent.core.agent import Agent
from lab.compare import BASELINE, Entry, compare
from lab.plugins import LOADED
from lab.significance import sign_test, wilson_interval
from lab.task_file import Task
from runtime.events import Listener
from runtime.formats import too_new
from runtime.json_lines import read_text

VERSION = 1
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Result:
    agent: str
    task: str
    correct: bool
    failed: bool  # it gave no whole answer; that counts as wrong
    answer: str
    tokens: int
    seconds: float
    run_id: str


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
    verdict: Literal["baseline", "better", "worse", "tie"]
    tokens_per_task: float
    seconds_per_task: float


class Progress:
    """One agent's finished results under one set-up. Change the model, tools, prompts or code, and it starts anew."""

    def __init__(self, agent: Agent) -> None:
        settings = agent.llm.settings
        self._path = settings.playground_home / "evaluations" / f"{agent.name}-{_digest(_set_up(agent))}.jsonl"
        self.results: dict[str, Result] = {}
        if self._path.exists():
            self.results = read_progress(self._path)
        else:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps({"version": VERSION}))

    def add(self, key: str, result: Result) -> None:
        self.results[key] = result
        self._append({"key": key, "result": asdict(result)})

    def forget(self, keys: list[str]) -> None:
        self.results = {key: result for key, result in self.results.items() if key not in keys}
        self._append({"forget": keys})

    def finish(self) -> None:
        self._append({"finished": True})

    def _append(self, line: object) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(line))  # the newline comes first, to close a line that was cut


def read_progress(path: Path) -> dict[str, Result]:
    results: dict[str, Result] = {}
    for text in read_text(path).split("\n"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # a line that a kill cut short
            line = json.loads(text)
            if "version" in line and line["version"] > VERSION:
                raise too_new(path, line["version"], VERSION)
            if "finished" in line:  # an outage should not count against every later evaluation too
                results = {key: result for key, result in results.items() if not result.failed}
            for key in line.get("forget", ()):
                results.pop(key, None)
            results[line["key"]] = Result(**line["result"])
    return results


def _set_up(agent: Agent) -> object:
    from rag.rag_store import get_rag_store

    requests = {name: value for name, value in agent.llm.settings if name.startswith("llm_") and "price" not in name}
    files = sorted(path for ending in ("py", "md") for path in Path(prompts.__file__).parents[1].rglob(f"*.{ending}"))
    files += [Path(inspect.getfile(type(agent))), *LOADED]
    documents = get_rag_store().documents(agent.knowledge_base) if "rag_query" in (agent.tool_names or ()) else []
    return agent.options(), requests, [file.read_bytes() for file in files], documents


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _keys(tasks: Sequence[Task]) -> list[str]:
    """By content, so that tasks can be added or reordered. A task that is listed twice is run twice."""
    seen: Counter[str] = Counter()
    keys = []
    for task in tasks:
        seen[content := _digest((task.question, task.answer, task.scorer))] += 1
        keys.append(f"{content}-{seen[content]}")
    return keys


class Evaluation:
    def __init__(self, agents: Sequence[Agent], tasks: Sequence[Task], *, fresh: bool = False) -> None:
        self._agents, self._tasks = agents, dict(zip(_keys(tasks), tasks, strict=True))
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
        verdict="baseline"
        if agent == BASELINE
        else "tie"
        if chance >= SIGNIFICANCE
        else "better"
        if wins > losses
        else "worse",
        tokens_per_task=mean(result.tokens for result in results),
        seconds_per_task=mean(result.seconds for result in results),
    )
