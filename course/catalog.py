"""The units, in the interface's language."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from runtime.errors import NotFound
from runtime.i18n import language, t
from runtime.text.strings import as_keyword

UNITS = Path(__file__).parent / "units"
PROJECT = "project"
CLOSING = "frameworks"  # the last page, which has no exercise
TO_TRY = "try_it.py"


@dataclass(frozen=True)
class Check:
    name: str  # of a function in the unit's checks.py
    behaviour: str
    hint: str


@dataclass(frozen=True)
class Exercise:
    name: str
    title: str
    example: str  # the task that `learn run` gives it, unless the learner has one
    checks: list[Check]
    folder: Path
    comments: dict[str, str] = field(default_factory=dict)  # the starter's, each with its translation


@dataclass(frozen=True)
class Unit:
    name: str
    title: str
    reading: str  # Markdown. Its last section states the exercise
    lessons: list[str]
    exercise: Exercise

    @property
    def explanation(self) -> str:
        return self.reading.rpartition("\n## ")[0]

    @property
    def assignment(self) -> str:
        return "## " + self.reading.rpartition("\n## ")[2]

    @property
    def programs(self) -> dict[str, str]:
        """The reading's blocks of code that have a file name after their language."""
        from markdown_it import MarkdownIt

        blocks = [token for token in MarkdownIt().parse(self.reading) if token.info.endswith(".py")]
        return {block.info.split()[-1]: block.content for block in blocks}


def title_of(reading: str) -> str:
    return reading.partition("\n")[0].removeprefix("# ")


def closing_page() -> str:
    return next(UNITS.glob(f"*-{CLOSING}/reading.{language()}.md")).read_text("utf-8")


def units() -> list[Unit]:
    return _units_in(language())


@cache
def _units_in(tag: str) -> list[Unit]:
    found = []
    for number, file in enumerate(sorted(UNITS.glob("*/unit.toml")), 1):
        unit, reading = tomllib.loads(file.read_text("utf-8")), file.with_name(f"reading.{tag}.md").read_text("utf-8")
        texts, title = unit[tag], title_of(reading)
        checks = [Check(name, *words) for name, words in texts["checks"].items()]
        exercise = Exercise(
            unit["exercise"], texts["exercise"], texts["example"], checks, file.parent, texts.get("comments", {})
        )
        name = "final" if exercise.name == PROJECT else f"unit-{number}"
        found.append(Unit(name, title, reading, unit["lessons"], exercise))
    return found


def unit_called(reference: str) -> Unit | None:
    """By its own name, or by that of its exercise."""
    return next((unit for unit in units() if as_keyword(reference) in (unit.name, unit.exercise.name)), None)


def find_unit(reference: str) -> Unit:
    if unit := unit_called(reference) or unit_called(f"unit-{as_keyword(reference)}"):
        return unit
    known = ", ".join(unit.exercise.name for unit in units())
    raise NotFound(t("There is no exercise called {name}. Choose from: {known}.", name=reference, known=known))
