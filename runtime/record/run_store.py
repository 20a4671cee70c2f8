"""The folder of run files: naming, finding and listing them."""

import json
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice, takewhile
from pathlib import Path

from runtime.errors import NotFound, UsageError
from runtime.events import Json, RunStart
from runtime.i18n import t
from runtime.record.run_file import Recording, RunWriter, read_events, read_run
from runtime.sources.environment import user_path

EXTRACTION = "memory"  # the agent name of the runs that read a chat turn for memories
EXERCISE = "exercise"  # that of the runs of a learner's exercise
_TAIL_BYTES = 1 << 16


@dataclass(frozen=True)
class RunSummary:
    run_id: str
    agent: str
    task: str
    session: str
    started_at: str
    stop_reason: str | None  # None: killed, or still going
    parent: str | None


def new_run_id() -> str:
    return secrets.token_hex(5)


def id_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def is_begun(path: Path) -> bool:
    """A run file is empty for a moment at its start, and stays so if the process was killed just then."""
    with suppress(OSError):
        return path.stat().st_size > 0
    return False


def no_such_run(reference: str) -> NotFound:
    return NotFound(t("No run matches {id}. `playground runs list` shows the stored runs.", id=reference))


class RunStore:
    """Files are named `<UTC time>-<id>.jsonl`, so that the names alone give the order and the ids."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "runs"

    def create(self, run_id: str, *, extraction: bool = False) -> RunWriter:
        mark = f"{EXTRACTION}-" if extraction else ""
        return RunWriter(self.folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{mark}{run_id}.jsonl")

    def paths(self) -> list[Path]:
        """Newest first."""
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208  (names sort faster than paths)
        return [self.folder / name for name in sorted(names, reverse=True) if name.endswith(".jsonl")]

    def by_id(self) -> dict[str, Path]:
        """For looking up many whole ids, with one listing of the folder."""
        return {id_of(path): path for path in self.paths()}

    def find(self, reference: str) -> Path:
        """`reference` is an id, the start of one, `last`, or the path of a run file."""
        paths = self.paths()
        if reference == "last":
            matches = list(islice((path for path in paths if EXTRACTION not in path.name and is_begun(path)), 1))
        else:
            matches = [path for path in paths if reference and id_of(path).startswith(reference)]
        if len(matches) > 1:
            raise UsageError(t("{count} runs start with {id}. Give more of the id.", count=len(matches), id=reference))
        if matches:
            return matches[0]
        with suppress(OSError):  # too long, or otherwise no file name at all
            if (path := user_path(reference)).is_file():
                return path
        raise no_such_run(reference)

    def open(self, reference: str) -> Recording:
        return read_run(self.find(reference))

    def extractions_of(self, turns: Sequence[str]) -> dict[str, Path]:
        """The latest run that read each of these runs for memories. Files older than all of them are not opened."""
        waiting, found = set(turns), dict[str, Path]()
        for path in takewhile(lambda _: waiting, self.paths()):
            waiting.discard(id_of(path))
            with suppress(UsageError, FileNotFoundError):
                if EXTRACTION in path.name and (parent := summarise(path).parent or "") in waiting:
                    found.setdefault(parent, path)
        return found

    def delete(self, references: Sequence[str]) -> list[str]:
        """Also deletes the memory extraction of each run, which repeats its words. Returns the ids."""
        doomed = dict.fromkeys(map(self.find, references))
        if outside := [path for path in doomed if path.resolve().parent != self.folder.resolve()]:
            raise UsageError(t("{path} is not a stored run. Delete it as you would any file.", path=outside[0]))
        if going := RunWriter.in_progress.intersection(doomed):
            raise UsageError(t("The run {id} is still going. Stop it first.", id=id_of(going.pop())))
        parents = set(map(id_of, doomed))
        for path in self.paths():
            with suppress(UsageError):
                if EXTRACTION in path.name and summarise(path).parent in parents:
                    doomed[path] = None
        for path in doomed:
            path.unlink()
        return list(map(id_of, doomed))


def summarise(path: Path) -> RunSummary:
    """Read only the two ends of a run file."""
    with path.open("rb") as file:
        head = [file.readline().decode(errors="replace") for _ in range(2)]
    start = next(read_events(path, head), None)
    if not isinstance(start, RunStart):
        start = read_run(path).start
    session, ending = str(start.options.get("session", "default")), last_event(path).get("stop_reason")
    return RunSummary(start.run_id, start.agent, start.task, session, start.started_at, ending, start.parent)


def last_event(path: Path) -> Json:
    """Empty if that line was cut short."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        if len(tail := file.read().splitlines()) == 1:  # a very long answer
            file.seek(0)
            tail = file.read().splitlines()
    with suppress(ValueError, TypeError, IndexError):
        return dict(json.loads(tail[-1]))
    return {}
