"""A finished comparison or evaluation, and the folder in which they are kept."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from lab.evaluation.result import Result
from lab.evaluation.rows import ChangedPrompt, Row
from lab.evaluation.summary import Summary, summarise
from lab.scoring.task import Task
from runtime import clock
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.record.run_store import id_of, new_run_id
from runtime.record.whole_file import write_whole
from runtime.secrets import redact

FORMAT = "agent-playground-experiment"
VERSION = 1


@dataclass(frozen=True)
class Question:
    id: str
    question: str
    expected: str

    @classmethod
    def all_of(cls, tasks: Sequence[Task]) -> list["Question"]:
        return [cls(task.id, " → ".join(one.question for one in task.turns or [task]), task.expected) for task in tasks]


@dataclass(frozen=True)
class Experiment:
    kind: Literal["comparison", "evaluation"]
    title: str  # the task, or the file of tasks
    rows: list[Row]
    tasks: list[Question]
    results: list[Result]  # each row's are in the order of the tasks
    repeat: int = 1
    against: str | None = None
    judge: str = ""  # the model that judged, if one did
    user_model: str = ""  # the one that played the user, if one did
    changed_prompts: list[ChangedPrompt] = field(default_factory=list)
    id: str = field(default_factory=new_run_id)
    finished_at: str = field(default_factory=clock.now)

    @property
    def is_scored(self) -> bool:
        return any(result.scorer for result in self.results)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(row.model for row in self.rows))

    def summaries(self) -> list[Summary]:
        return summarise(self.rows, self.results, self.repeat, self.against)

    def heading(self) -> Json:
        about = {"id": self.id, "kind": self.kind, "title": self.title, "finished_at": self.finished_at}
        return about | {"model": self.models[0], "models": self.models, "tasks": len(self.tasks), "repeat": self.repeat}

    def to_json(self) -> Json:
        agents = [summary.to_json() for summary in self.summaries()] if self.is_scored else []
        judged = {name: model for name in ("judge", "user_model") if (model := getattr(self, name))}
        return self.heading() | judged | {"agents": agents, "results": [result.to_json() for result in self.results]}


class ExperimentStore:
    def __init__(self, home: Path) -> None:
        self._folder = home / "experiments"

    def save(self, experiment: Experiment) -> None:
        path = self._folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{experiment.id}.json"
        write_whole(path, redact(json.dumps({"format": FORMAT, "version": VERSION, **asdict(experiment)})).encode())

    def paths(self) -> list[Path]:
        """Newest first."""
        return sorted(self._folder.glob("*.json"), reverse=True)

    def find(self, reference: str) -> Path:
        """`reference` is an id, the start of one, or `last`."""
        paths = self.paths()
        matches = paths[:1] if reference == "last" else [path for path in paths if id_of(path).startswith(reference)]
        if len(matches) != 1 or not reference:
            raise NotFound(
                t("{id} does not name one experiment. `playground experiments list` shows them.", id=reference)
            )
        return matches[0]


def read_experiment(path: Path) -> Experiment:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise too_new(path, stored["version"], VERSION)
        experiment = TypeAdapter(Experiment).validate_python(stored)
        if not 0 < len(experiment.results) == len(experiment.rows) * len(experiment.tasks) * experiment.repeat:
            raise ValueError
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(t("{path} is damaged. Delete it, and run the experiment again.", path=path)) from None
    return experiment
