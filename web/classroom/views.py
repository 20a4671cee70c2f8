"""The page's parts for a class. The gate lets only the owner reach those under /page/teacher."""

from fastapi import APIRouter, Response

from course.catalog import units
from course.classroom import hand_ins, overview
from course.classroom.accounts import accounts, classroom
from course.progress import Progress
from runtime.errors import NotFound
from runtime.i18n import t
from runtime.sources import environment
from runtime.text.spreadsheet import as_csv
from runtime.text.strings import money
from web.classroom.routes import me
from web.exchange import Name
from web.page.rendering import fragment
from web.replies import inert_file

router = APIRouter()


@router.get("/account")
def account() -> Response:
    return fragment("account", me=me(), money=money)


@router.get("/hand-ins")
def own_work() -> Response:
    return fragment("hand_ins", me=me(), exercises=[unit.exercise for unit in units()])


@router.get("/teacher")
def the_class() -> Response:
    listed, parts = overview.students(), len(Progress(environment.home()).items())
    pieces = overview.pieces_of_work(listed)
    return fragment("class", students=listed, pieces=pieces, parts=parts, classroom=classroom(), money=money)


@router.get("/teacher/export")
def export() -> Response:
    return inert_file("class.csv", as_csv(overview.as_lines(overview.students())))


@router.get("/teacher/hand-in")
def hand_in(student: str, what: Name) -> Response:
    for one in accounts("id = ?", student):
        if (file := hand_ins.file_of(one, what)).is_file():
            return inert_file(f"{one.name}-{what}.zip", file.read_bytes())
    raise NotFound(t("Nothing has been handed in under that name."))
