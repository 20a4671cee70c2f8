"""The teacher's table: a row for each student."""

from dataclasses import dataclass

from course.classroom.accounts import Account, accounts
from course.classroom.hand_ins import HandIn, hand_ins
from course.progress import Progress
from runtime.errors import UsageError


@dataclass(frozen=True)
class Student:
    account: Account
    parts_done: int  # of the course
    work: dict[str, HandIn]


def students() -> list[Student]:
    return [Student(one, _parts_done(one), {work.what: work for work in hand_ins(one)}) for one in accounts()]


def pieces_of_work(listed: list[Student]) -> list[str]:
    return sorted({what for student in listed for what in student.work})


def as_lines(listed: list[Student]) -> list[list[object]]:
    pieces = pieces_of_work(listed)
    figures = ["tokens", "max_tokens", "cost", "max_cost"]
    lines: list[list[object]] = [["student", "parts_done", *figures]]
    lines[0] += [f"{what} {part}" for what in pieces for part in ("handed_in_at", "score")]
    for student in listed:
        work = (student.work.get(what, HandIn(what, "", None)) for what in pieces)
        spending = [getattr(student.account, name) for name in figures]
        cells = [cell for one in work for cell in (one.handed_in_at, one.score)]
        lines.append([student.account.name, student.parts_done, *spending, *cells])
    return lines


def _parts_done(account: Account) -> int:
    try:
        return len(Progress(account.home).done())
    except UsageError:  # one damaged file must not hide the class
        return 0
