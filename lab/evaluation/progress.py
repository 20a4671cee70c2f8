"""What an evaluation has finished, saved as it goes, so that it can be interrupted and resumed."""

import json
import re
from collections.abc import Set
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from agent.core.budget import Budget
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant
from lab.evaluation.set_up import plugins_of, set_up_of
from lab.projects.importing import digest_of
from runtime.record.formats import too_new
from runtime.secrets import redact
from runtime.text.text_file import read_text

VERSION = 1


@dataclass(frozen=True)
class Saved:
    result: Result
    grading: str = ""  # what its verdict depends on
    budget: Budget = field(default_factory=Budget)
    files: dict[str, str] = field(default_factory=dict)  # that plugins have read while running, with their digests


class Progress:
    """One row's finished results under one set-up. Under another set-up it starts anew, in another file."""

    def __init__(self, entrant: Entrant, budget: Budget) -> None:
        self._plugins, self._budget = plugins_of(entrant), budget
        agent = re.sub(r"[^\w .-]", "_", entrant.row.agent.rpartition("/")[2][:40])
        name = f"{agent}-{set_up_of(entrant)}.jsonl"
        self._path = entrant.llm.settings.playground_home / "evaluations" / name
        if not self._path.exists():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps({"version": VERSION}), encoding="utf-8")
        today = cache(lambda path: digest_of(Path(path)))
        self.saved = {
            key: saved
            for key, saved in read_progress(self._path).items()
            if self._is_within_budget(saved) and all(today(path) == then for path, then in saved.files.items())
        }

    def add(self, key: str, result: Result, grading: str) -> None:
        read = [(plugin.package.files.copy().items() - plugin.files_at_import.items()) for plugin in self._plugins]
        self._save(key, Saved(result, grading, self._budget, dict(pair for pairs in read for pair in pairs)))

    def regraded(self, key: str, result: Result, grading: str) -> None:
        self._save(key, replace(self.saved[key], result=result, grading=grading))

    def forget(self, keys: Set[str]) -> None:
        self.saved = {key: saved for key, saved in self.saved.items() if key not in keys}
        self._append({"forget": sorted(keys)})

    def finish(self) -> None:
        self._append({"finished": True})

    def _is_within_budget(self, saved: Saved) -> bool:
        """A run that was made under other limits still holds if these would not have stopped it."""
        result = saved.result
        used = Budget(result.requests, result.tokens, result.seconds, result.cost or 0)
        fits = all(limit is None or getattr(used, name) <= limit for name, limit in vars(self._budget).items())
        return saved.budget == self._budget or (fits and not result.failed)

    def _save(self, key: str, saved: Saved) -> None:
        self.saved[key] = saved
        self._append({"key": key, **asdict(saved)})

    def _append(self, line: object) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + redact(json.dumps(line)))  # the newline comes first, to close a line that was cut


def read_progress(path: Path) -> dict[str, Saved]:
    found: dict[str, Saved] = {}
    shape = TypeAdapter(Saved)
    for text in read_text(path).split("\n"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # a line that a kill cut short
            line = json.loads(text)
            if "version" in line and line["version"] > VERSION:
                raise too_new(path, line["version"], VERSION)
            if "finished" in line:  # an outage should not count against every later evaluation too
                found = {key: saved for key, saved in found.items() if not saved.result.failed}
            for key in line.get("forget", ()):
                found.pop(key, None)
            found[line["key"]] = shape.validate_python(line)
    return found
