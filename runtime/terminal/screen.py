"""All printing goes through here. Results go to standard output, everything else to standard error.

Text is never read as markup or as terminal escapes, and a character that the terminal lacks never raises.
"""

import errno
import io
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, TextIO

from runtime.errors import PlaygroundError, RunStopped
from runtime.i18n import t
from runtime.secrets import redact, safe
from runtime.status import Watcher, in_background, watchers

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_results: list[TextIO] = []  # the real standard output, once `reserve_output_for_results` has taken it
_SHORT_CELL = 16
_SECONDS_BETWEEN_LINES = 5
_NARROWEST_TEXT = 12


def styled(text: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(safe(text), style=style)


def reserve_output_for_results() -> None:
    """From now on, whatever other code prints goes to standard error, where it cannot spoil a result."""
    if not _results:
        _results.append(sys.stdout)
        sys.stdout = sys.stderr


def _output() -> TextIO:
    return _results[0] if _results else sys.stdout


def console(*, results: bool = False) -> "Console":
    return _console(_output() if results else None)


@cache
def _console(file: TextIO | None) -> "Console":
    from rich.console import Console

    class Quiet(Console):
        def on_broken_pipe(self) -> None:
            self.quiet = True  # rich would end the program
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    return Quiet(file=file, stderr=file is None, markup=False, highlight=False, emoji=False)


def say(text: object = "", style: str = "") -> None:
    console().print(styled(text, style), soft_wrap=True)  # unwrapped, so that a path or command can be copied


def warn(text: str) -> None:
    say(t("Warning: {text}", text=text), "yellow")


def show_error(text: object) -> None:
    say(t("Error: {text}", text=text), "red")


class NoticesOnce:
    """A listener for work that has no trace of its own. The same notice is not shown twice."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, event: object) -> None:
        from runtime.events import Notice

        if isinstance(event, Notice) and (text := t(event.text, **event.values)) not in self._shown:
            self._shown.add(text)
            say(t("Notice: {text}", text=text), "yellow")


def show_result(text: str) -> None:
    _write(safe(text) + "\n")


def _write(text: str) -> None:
    """A reader such as `head` may have seen enough. The command still does the rest of its work, such as saving."""
    try:
        _output().write(text)
        _output().flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is what Windows reports
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), _output().fileno())


def show_json(value: object) -> None:
    unicode_output = (_output().encoding or "").lower().replace("-", "") == "utf8"
    unicode_output &= sys.platform != "win32" or _output().isatty()  # PowerShell reads a pipe in its own code page
    text = json.dumps(value, ensure_ascii=not unicode_output, default=str)
    escaped = re.sub("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", lambda m: json.dumps(m[0])[1:-1], text)
    _write(redact(escaped) + "\n")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Table

    cells = [list(map(styled, row)) for row in rows]
    widest = [max((row[column].cell_len for row in cells), default=0) for column in range(len(headings))]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading, width in zip(headings, _kept_widths(headings, widest), strict=True):
        table.add_column(styled(heading), overflow="fold", width=width)
    for row in cells:
        table.add_row(*row)
    console(results=True).print(table)


def _kept_widths(headings: Sequence[str], widest: list[int]) -> list[int | None]:
    """Where a table is too wide, long texts give way first, so that no name or number is split."""
    from rich.cells import cell_len

    room, columns = console(results=True).width - 3 * (len(headings) - 1), list(zip(headings, widest, strict=True))
    kept = [
        max([width, *map(cell_len, heading.split())]) if width <= _SHORT_CELL else None for heading, width in columns
    ]
    fits_whole = sum(max(cell_len(heading), width) for heading, width in columns) <= room
    leaves_room = sum(_NARROWEST_TEXT if width is None else width for width in kept) <= room
    return kept if leaves_room and not fits_whole else [None] * len(kept)


def show_columns(texts: Iterable[str]) -> None:
    from rich.columns import Columns

    console().print(Columns(map(styled, texts)))


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar, and give a function that moves it to an amount done."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from runtime.threads import stop_if_abandoned

    animated = console().is_terminal and not in_background.get()
    if not animated:
        say(label, "dim")
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(), disable=not animated, transient=True) as bar:
        task = bar.add_task(safe(label), total=total)

        next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

        def move_to(done: float) -> None:
            nonlocal next_line
            stop_if_abandoned()
            if total and not console().is_terminal and time.monotonic() > next_line:  # a log has no moving bar
                say(f"{label}: {done / total:.0%}", "dim")
                next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            bar.update(task, completed=done)

        yield move_to


class _Terminal(Watcher):
    progress = staticmethod(progress)

    def tell(self, text: str, *, is_a_warning: bool) -> None:
        warn(text) if is_a_warning else say(text)


def run_program(program: Callable[[], int | None]) -> None:
    """Run an entry point, and turn how it ends into a message and an exit code."""
    watchers[1:] = [_Terminal()]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_settled = stream.isatty() or "PYTHONIOENCODING" in os.environ  # otherwise Windows takes a code page
            stream.reconfigure(encoding=None if is_settled else "utf-8", errors="replace")
    try:
        try:
            code = program() or 0
        finally:
            sys.stdout = _results.pop() if _results else sys.stdout
    except PlaygroundError as error:
        show_error(error)
        code = error.exit_code
    except (KeyboardInterrupt, RunStopped):
        say(t("Interrupted."), "yellow")
        code = 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stdout = io.StringIO()
        code = 1
    except OSError as error:
        show_error(file_problem(error))
        code = 1
    sys.exit(code)


def file_problem(error: OSError) -> str:
    return t(
        "Cannot use {path} ({reason}). Check the path, its permissions and the free space.",
        path=error.filename or t("a file"),
        reason=error.strerror or error,
    )
