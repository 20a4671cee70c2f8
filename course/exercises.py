"""A learner's folder for one exercise: writing it, and checking what they have made of it."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from course.catalog import PROJECT, Check, Unit, find_unit
from runtime.errors import UsageError
from runtime.i18n import language, t
from runtime.processes.child import started
from runtime.record.formats import too_new

FILE = "exercise.py"
VERSION = 1
MAX_SECONDS = 4
_MARKER = "exercise.json"
_CHECKER = Path(__file__).with_name("checker.py")


@dataclass(frozen=True)
class Outcome:
    check: Check
    passed: bool
    seen: str = ""  # what the learner's code did in place of the behaviour


def starter_files(unit: Unit) -> dict[str, str]:
    """The text of each, by the name that the learner gets it under."""
    source, tag = unit.exercise.folder, f".{language()}"
    data = {path.name.replace(tag, ""): path.read_text("utf-8") for path in sorted(source.glob(f"*{tag}.json*"))}
    return {FILE: (source / "starter.py").read_text("utf-8"), **data}


def start(unit: Unit, folder: Path) -> list[Path]:
    """Returns the files that it wrote. It never replaces one."""
    files = starter_files(unit) | {
        "README.md": unit.assignment.removeprefix("#"),
        _MARKER: json.dumps({"version": VERSION, "exercise": unit.exercise.name}) + "\n",
    }
    if there := [folder / name for name in files if (folder / name).exists()]:
        raise UsageError(t("{path} is there already. Name a new folder.", path=there[0]))
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in files]


def unit_in(folder: Path) -> Unit:
    if not ((folder / _MARKER).is_file() and (folder / FILE).is_file()):
        raise UsageError(t("{path} holds no exercise. `playground learn start NAME DIR` makes one.", path=folder))
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        marker = json.loads((folder / _MARKER).read_bytes())
        if marker["version"] > VERSION:
            raise too_new(folder / _MARKER, marker["version"], VERSION)
        return find_unit(str(marker["exercise"]))
    raise UsageError(
        t("{path} is damaged. Start the exercise in a new folder, and copy your code there.", path=folder / _MARKER)
    )


def check(folder: Path) -> list[Outcome]:
    """The learner's code may never end, so it has a process of its own. The checks after such a one are left out."""
    exercise = unit_in(folder).exercise
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (report := Path(scratch, "report.jsonl")).touch()
        paths = (_CHECKER, exercise.folder / "checks.py", (folder / FILE).resolve(), report)
        command = [sys.executable, "-P", "-B", *map(str, paths), *(one.name for one in exercise.checks)]
        with started(command, b"", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                process.wait(MAX_SECONDS * (3 if exercise.name == PROJECT else 1))  # it loads the whole playground
                ending = t("Your code ended the whole program.")
            except subprocess.TimeoutExpired:
                ending = t("Your code was still running after several seconds. Look for a loop that never ends.")
        lines = [json.loads(line) for line in report.read_text("ascii").splitlines()]
    if lines and "unloadable" in lines[0]:
        raise UsageError(t("{path} cannot be loaded. {reason}", path=folder / FILE, reason=lines[0]["unloadable"]))
    seen = [_in_words(line) for line in lines] + [ending]
    return [Outcome(one, not text, text) for one, text in zip(exercise.checks, seen, strict=False)]


def _in_words(line: dict[str, str]) -> str:
    if "error" in line:
        return t("Your code raised {error}", error=line["error"])
    if "endless" in line:
        return t("Your code called the model more often than it should.")
    if "unwritten" in line:
        return t("{name} is not written yet.", name=line["unwritten"])
    return t("{what} was {got}, but should be {wanted}.", **line) if line else ""
