"""The course's commands, as a menu."""

from pathlib import Path

from console.commands import learn
from console.course import overview
from console.menus.lab_menu import ask_run_id, with_default
from course.catalog import units
from runtime.i18n import t
from runtime.terminal.line_input import Entry, choose, run_menu, typed_path


def course_menu() -> None:
    entries: list[Entry] = [
        (t("Go on with the course"), lambda: overview.take("next")),
        (t("Choose a unit"), overview.choose_unit),
        (t("Choose a lesson"), overview.choose_lesson),
        (t("Start an exercise"), _start),
        (t("Check an exercise"), lambda: learn.check(_exercise_folder())),
        (t("Run an exercise on a real model"), lambda: learn.run(_exercise_folder())),
        (t("Show my progress"), overview.show_progress),
        (t("Take a teacher's lessons"), lambda: overview.take(str(_folder("lessons").absolute()))),
        (t("Make a lesson from a run"), lambda: learn.new(ask_run_id(), _folder("lessons"))),
        (t("Export the course as web pages"), lambda: learn.export(_folder("course"))),
    ]
    overview.show_progress()
    run_menu(lambda: t("Course"), entries, t("Back"))


def _folder(default: str) -> Path:
    return typed_path(with_default(t("Folder"), default))


def _start() -> None:
    if (choice := choose([unit.exercise.title for unit in units()], t("Back"))) is not None:
        learn.start(name := units()[choice].exercise.name, _folder(f"my-{name}"))


def _exercise_folder() -> Path:
    """It offers the last one that was started in this folder."""
    started = sorted(Path().glob("*/exercise.json"), key=lambda marker: marker.stat().st_mtime)
    return _folder(started[-1].parent.name if started else ".")
