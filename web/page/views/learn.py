"""The course. A learner's code runs only in the sandbox, so the project, which needs the playground, is handed in."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Response
from markupsafe import Markup
from pydantic import Field

from course.catalog import CLOSING, PROJECT, Unit, closing_page, find_unit
from course.classroom import hand_ins
from course.exercises import draft_of, keep_draft, starter_files, whole_folder
from course.lessons.steps import steps_of
from course.marking.checks import CannotLoad, check_files, output_of
from course.marking.far_side import FILE
from course.pages import unit_view
from course.progress import Progress
from course.reading import Reading
from lab.report.markup.code import coloured
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.sources import environment
from runtime.sources.person import person
from runtime.text.strings import well_formed
from runtime.threads import in_thread
from web.classroom.routes import own_account
from web.exchange import Body
from web.page.rendering import fragment, html
from web.replies import inert_file
from web.turns import SharedTurns

router = APIRouter(prefix="/learn")

LONGEST_CODE = 50_000  # characters
_QUEUE = "(the course)"  # one person's programs run one at a time


class Code(Body):
    code: Annotated[str, Field(max_length=LONGEST_CODE)] = ""


@router.get("")
def show(unit: str = "") -> Response:
    progress = Progress(environment.home())
    items, done = progress.items(), progress.done()
    shared: Json = {"items": items, "done": done, "count": sum(item.name in done for item in items)}
    if not unit:
        return fragment("course_progress", next=progress.next_item(), **shared)
    if unit == CLOSING:
        return fragment("course_unit", name=CLOSING, unit=None, text=Reading()(closing_page()), **shared)
    found = find_unit(unit)
    view = unit_view(found, can_fork=True) | {
        "markdown": Reading(partial(_program_to_try, found)),
        "editor": _editor(draft_of(found), starter_files(found)[FILE], t("Exercise")),
    }
    about = {"name": found.name, "runs_here": found.exercise.name != PROJECT, "is_a_student": bool(person.get())}
    return fragment("course_unit", steps_of=steps_of, **view, **about, **shared)


@router.post("/seen")
def seen(name: str) -> None:
    """A lesson, or the reading of a unit."""
    progress = Progress(environment.home())
    if name not in (item.name for item in progress.items() if item.kind != "exercise"):
        raise NotFound(t("The course has no reading or lesson called {name}.", name=name))
    progress.mark(name)


@router.get("/bar")
def bar() -> Response:
    items, done = (progress := Progress(environment.home())).items(), progress.done()
    return fragment("course_bar", items=items, count=sum(item.name in done for item in items))


@router.post("/typed")
def typed(given: Code, name: str = "") -> list[str]:
    """Each line in colours. With the `name` of an exercise, the code is saved as its draft."""
    if name:
        keep_draft(find_unit(name), given.code)
    return str(coloured(well_formed(given.code), "python")).split("\n")


@router.post("/run")
async def run(given: Code, turns: SharedTurns) -> Response:
    printed, problem = await turns.finish(_QUEUE, lambda: in_thread(lambda: output_of(given.code)))
    return fragment("printed", printed=printed, problem=problem)


@router.post("/check")
async def check(name: str, given: Code, turns: SharedTurns) -> Response:
    if (exercise := find_unit(name).exercise).name == PROJECT:
        raise UsageError(t("This exercise needs the playground's own code, which the sandbox does not have."))
    await in_thread(lambda: typed(given, name))
    files = {FILE: well_formed(given.code).encode()}
    try:
        outcomes = await turns.finish(_QUEUE, lambda: in_thread(lambda: check_files(exercise, files)))
    except CannotLoad as error:
        return fragment("printed", printed="", problem=str(error))
    if has_passed := all(one.passed for one in outcomes):
        await in_thread(lambda: Progress(environment.home()).mark(exercise.name))
    return fragment("checked", outcomes=outcomes, has_passed=has_passed, left_out=exercise.checks[len(outcomes) :])


@router.post("/hand-in")
def hand_in(name: str, given: Code) -> Response:
    hand_ins.hand_in(own_account(), find_unit(name).exercise.name, FILE, well_formed(given.code).encode())
    return fragment("notices", notices=[t("Your work has been handed in.")])


@router.get("/folder")
def folder(name: str) -> Response:
    """The exercise as `learn start` writes it, with the learner's draft."""
    unit = find_unit(name)
    files = {path: text.encode() for path, text in (whole_folder(unit) | {FILE: draft_of(unit)}).items()}
    return inert_file(f"my-{unit.exercise.name}.zip", hand_ins.as_zip(files))


def _program_to_try(unit: Unit, code: str) -> Markup:
    return html("to_try", unit=unit, editor=_editor(code, code, t("Try it")))


def _editor(code: str, original: str, label: str) -> Markup:
    return html("editor", code=code, original=original, label=label, longest=LONGEST_CODE)
