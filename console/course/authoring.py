"""What a teacher makes: a lesson from a run, and the course as web pages."""

from pathlib import Path

from console.commands.runs import open_run
from console.course.paging import show_command
from course.lessons.drafting import draft_lesson
from course.pages import write_pages
from runtime.i18n import t
from runtime.terminal import screen


def new_lesson(run: str, folder: Path) -> None:
    screen.show_result(str(file := draft_lesson(open_run(run), folder)))
    screen.say(t("The recording beside it holds all that the run saw, so read it before you share it."))
    show_command(t("Write your own question into that file. Then try it:"), f'playground learn "{file}"')


def export(folder: Path) -> None:
    screen.say(t("Saved to {path}.", path=write_pages(folder)))
