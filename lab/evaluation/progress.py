"""What an evaluation has finished, saved as it goes, so that it can be interrupted and resumed."""

import hashlib
import inspect
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from agent import prompts
from agent.core.agent import Agent
from lab.evaluation.task_file import Task
from lab.plugins import LOADED
from runtime.record.formats import too_new
from runtime.text.text_file import read_text

VERSION = 1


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


def keys_of(tasks: Sequence[Task]) -> list[str]:
    """By content, so that tasks can be added or reordered. A task that is listed twice is run twice."""
    seen: Counter[str] = Counter()
    keys = []
    for task in tasks:
        seen[content := _digest((task.question, task.answer, task.scorer))] += 1
        keys.append(f"{content}-{seen[content]}")
    return keys
