"""Where the learner stands in the course, and taking any part of it by its name."""

from dataclasses import asdict
from itertools import groupby

from console.course.lessons import teach
from console.course.paging import mark_as_done, paragraphs, progress, show_command, show_reading
from course.catalog import CLOSING, Unit, closing_page, unit_called, units
from course.lessons.catalog import find_lesson, find_lessons, lessons
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources.environment import user_path
from runtime.terminal import screen
from runtime.terminal.line_input import choose
from runtime.text.strings import as_keyword

_PARTS = ("lesson", "exercise")


def show_progress(*, as_json: bool = False) -> None:
    items = progress().items()
    if as_json:
        return screen.show_json([asdict(item) for item in items])

    def marked(name: str, is_done: bool) -> str:
        return f"[{'x' if is_done else ' '}]\N{NO-BREAK SPACE}{name}"

    rows, done = [], progress().done()
    for _, (unit, *parts) in groupby(items, key=lambda item: item.unit):
        listed = ["\n".join(marked(one.name, one.done) for one in parts if one.kind == kind) for kind in _PARTS]
        rows.append((marked(unit.name, unit.name in done), unit.title, *listed))
    screen.show_table([t("Reading"), t("Title"), t("Lessons"), t("Exercise")], rows)
    return show_next()


def show_next() -> None:
    if item := progress().next_item():
        show_command(t("Next: {title}", title=item.title), f"playground learn {item.name}")
    else:
        paragraphs(t("You have finished the course."), "bold green")


def take(reference: str) -> None:
    """`reference` names a unit, an exercise or a lesson, or is the path of a teacher's lessons."""
    if as_keyword(reference) == "next":
        if not (item := progress().next_item()):
            return show_next()
        reference = item.name
    if as_keyword(reference) == CLOSING:
        show_reading(closing_page())
        mark_as_done(CLOSING)
        return show_next()
    if unit := unit_called(reference):
        return _take_unit(unit) if as_keyword(reference) == unit.name else _show_exercise(unit)
    if as_keyword(reference).startswith("unit-") and not user_path(reference).exists():
        known = ", ".join(unit.name for unit in units())
        raise UsageError(t("There is no unit called {name}. Choose from: {known}.", name=reference, known=known))
    chosen = lessons() if as_keyword(reference) == "all" else find_lessons(reference)
    for lesson in chosen:
        teach(lesson)
    return show_next() if chosen[0].is_shipped else None


def choose_unit() -> None:
    if (choice := choose([unit.title for unit in units()], t("Back"))) is not None:
        _take_unit(units()[choice])


def choose_lesson() -> None:
    if (choice := choose([lesson.texts.title for lesson in lessons()], t("Back"))) is not None:
        take(lessons()[choice].name)


def _take_unit(unit: Unit) -> None:
    show_reading(unit.explanation)
    mark_as_done(unit.name)
    for name in unit.lessons:
        teach(find_lesson(name))
    _show_exercise(unit)


def _show_exercise(unit: Unit) -> None:
    show_reading(unit.assignment)
    name = unit.exercise.name
    show_command(t("This writes the starter file into a new folder:"), f"playground learn start {name} my-{name}")
