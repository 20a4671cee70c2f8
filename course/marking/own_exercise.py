"""An exercise that a teacher has written: a folder with exercise.toml and checks.py."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from course.catalog import Check, Exercise
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.text.json_lines import first_problem
from runtime.text.toml_file import read_toml

VERSION = 1
FILE = "exercise.toml"


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = VERSION
    title: str
    checks: Annotated[dict[str, tuple[str, str]], Field(min_length=1)]  # each with its behaviour and its hint


def read_exercise(folder: Path) -> Exercise:
    if not all((folder / name).is_file() for name in (FILE, "checks.py")):
        raise UsageError(t("{path} is no exercise. That needs exercise.toml and checks.py.", path=folder))
    written = read_toml(folder / FILE)
    if isinstance(version := written.get("version"), int) and version > VERSION:
        raise too_new(folder / FILE, version, VERSION)
    try:
        exercise = _Written.model_validate(written)
    except ValidationError as error:
        reason = first_problem(error)
        raise UsageError(
            t("Cannot read {path} ({reason}). Fix or remove it.", path=folder / FILE, reason=reason)
        ) from None
    checks = [Check(name, *words) for name, words in exercise.checks.items()]
    return Exercise(f"own {folder.resolve().name}", exercise.title, "", checks, folder)
