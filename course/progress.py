"""What the learner has done. It is kept by name, so it stays the same in every language."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from course.catalog import CLOSING, closing_page, title_of, units
from course.lessons.catalog import lessons
from runtime import clock
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.record.whole_file import write_whole

FORMAT = "agent-playground-course-progress"
VERSION = 1


@dataclass(frozen=True)
class Item:
    name: str
    kind: Literal["unit", "lesson", "exercise"]
    title: str
    done: bool
    unit: str


class Progress:
    def __init__(self, home: Path) -> None:
        self._path = home / "course.json"

    def done(self) -> dict[str, str]:
        """When each was first done. A unit's name stands for its reading."""
        if not self._path.exists():
            return {}
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > VERSION:
                raise too_new(self._path, stored["version"], VERSION)
            return dict(stored["done"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise UsageError(t("{path} is damaged. Delete it to begin the course again.", path=self._path)) from None

    def mark(self, name: str) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            stored = {"format": FORMAT, "version": VERSION, "done": {name: clock.now()} | self.done()}
            write_whole(self._path, json.dumps(stored, indent=1).encode())

    def items(self) -> list[Item]:
        """In the order of the course. A unit is done when its reading, its lessons and its exercise are."""
        done, titles, found = self.done(), {lesson.name: lesson.texts.title for lesson in lessons()}, []
        for unit in units():
            parts = [Item(name, "lesson", titles[name], name in done, unit.name) for name in unit.lessons]
            parts.append(
                Item(unit.exercise.name, "exercise", unit.exercise.title, unit.exercise.name in done, unit.name)
            )
            is_done = unit.name in done and all(part.done for part in parts)
            found += [Item(unit.name, "unit", unit.title, is_done, unit.name), *parts]
        return [*found, Item(CLOSING, "unit", title_of(closing_page()), CLOSING in done, CLOSING)]

    def next_item(self) -> Item | None:
        done = self.done()
        return next((item for item in self.items() if item.name not in done), None)
