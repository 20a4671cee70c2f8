"""The course. Exercises are checked at the terminal: the server must not run a visitor's code outside a sandbox."""

from fastapi import APIRouter, Response

from course.catalog import find_unit, units
from course.pages import unit_view
from course.progress import Progress
from runtime.errors import NotFound
from runtime.i18n import t
from runtime.sources import environment
from web.page.rendering import fragment

router = APIRouter(prefix="/learn")


@router.get("")
def show(unit: str = "") -> Response:
    progress = Progress(environment.home())
    if not unit:
        return fragment("course_progress", items=progress.items(), done=progress.done(), next=progress.next_item())
    found = find_unit(unit)
    return fragment(
        "course_unit", units=units(), is_read=found.name in progress.done(), **unit_view(found, can_fork=True)
    )


@router.post("/seen")
def seen(name: str) -> None:
    """A lesson, or the reading of a unit."""
    progress = Progress(environment.home())
    if name not in (item.name for item in progress.items() if item.kind != "exercise"):
        raise NotFound(t("The course has no reading or lesson called {name}.", name=name))
    progress.mark(name)
