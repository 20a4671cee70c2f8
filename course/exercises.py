"""A learner's files for one exercise: a folder of their own, or a draft that they type on the page."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from course.catalog import Unit, find_unit
from course.marking.far_side import FILE
from runtime.errors import UsageError
from runtime.i18n import language, t
from runtime.record.formats import too_new
from runtime.record.whole_file import write_whole
from runtime.sources import environment
from runtime.text.strings import well_formed
from runtime.text.text_file import read_text

VERSION = 1
_MARKER = "exercise.json"


def starter_files(unit: Unit) -> dict[str, str]:
    """The text of each, by the name that the learner gets it under."""
    source, tag = unit.exercise.folder, f".{language()}"
    data = {path.name.replace(tag, ""): path.read_text("utf-8") for path in sorted(source.glob(f"*{tag}.json*"))}
    code = (source / "starter.py").read_text("utf-8")
    for english, translated in unit.exercise.comments.items():
        code = code.replace(english, translated)
    return {FILE: code, **data}


def whole_folder(unit: Unit, **marks: str) -> dict[str, str]:
    marker = json.dumps({"version": VERSION, "exercise": unit.exercise.name, **marks}) + "\n"
    return starter_files(unit) | unit.programs | {"README.md": unit.assignment.removeprefix("#"), _MARKER: marker}


def start(unit: Unit, folder: Path) -> list[Path]:
    """Returns the files that it wrote. It never replaces one."""
    files = whole_folder(unit, learner=_this_learner())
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


def is_this_learners(folder: Path) -> bool:
    """A teacher who checks a student's folder has not done the exercise."""
    return bool(json.loads((folder / _MARKER).read_bytes()).get("learner", _this_learner()) == _this_learner())


def draft_of(unit: Unit) -> str:
    """The starter, until the learner has typed something."""
    return read_text(file) if (file := _draft_file(unit)).is_file() else starter_files(unit)[FILE]


def keep_draft(unit: Unit, code: str) -> None:
    write_whole(_draft_file(unit), well_formed(code).encode())


def _draft_file(unit: Unit) -> Path:
    return environment.home() / "exercises" / f"{unit.exercise.name}.py"


def _this_learner() -> str:
    return hashlib.sha256(str(environment.home()).encode(errors="replace")).hexdigest()[:12]
