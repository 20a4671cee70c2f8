"""Showing the course a screen at a time, and noting what the learner has seen."""

import re
from contextlib import suppress

from rich.markdown import Markdown

from console.invocation import as_started
from course.progress import Progress
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources import environment
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal, read_line

_LONGEST_LINE = 100
_OUR_FILE = re.compile(r"\[(`[^`]+`)\]\(\.\./[^)]+\)")  # its name says where it is


def paragraphs(text: str, style: str = "") -> None:
    if text.strip():
        screen.console().print(screen.styled(f"\n{text.strip()}", style))


def show_command(label: str, command: str) -> None:
    paragraphs(label)
    screen.say(f"  {as_started(command)}", "yellow")


def show_reading(markdown: str) -> None:
    """It pauses after each section."""
    console = screen.console(results=True)
    for section in re.split(r"\n(?=## )", _OUR_FILE.sub(r"\1", markdown)):
        console.print()
        console.print(
            Markdown(section, code_theme="ansi_dark", hyperlinks=False), width=min(console.width, _LONGEST_LINE)
        )
        pause()


def pause() -> None:
    if at_terminal():
        with suppress(EOFError):
            read_line(t("Press Enter to go on."))


def progress() -> Progress:
    return Progress(environment.home())


def mark_as_done(name: str) -> None:
    """The course goes on even where nothing can be saved, as on a locked computer in a classroom."""
    try:
        progress().mark(name)
    except (OSError, UsageError) as error:
        screen.warn(t("Your progress was not saved. {reason}", reason=error))
