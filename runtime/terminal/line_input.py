"""Reading from the user: with editing, history and paste at a terminal, and line by line from a pipe."""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.errors import PlaygroundError, RunStopped, UsageError
from runtime.i18n import t
from runtime.secrets import redact, safe
from runtime.sources import environment
from runtime.terminal import screen
from runtime.text.decoding import decode
from runtime.text.strings import EXIT_WORDS, as_keyword, well_formed

if TYPE_CHECKING:
    from prompt_toolkit.history import History

MAX_PIPED_BYTES = 4_000_000
_IS_WINDOWS = sys.platform == "win32"

Entry = tuple[str, Callable[[], object]]  # a menu's label, and what choosing it does


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def read_line(prompt: str, *, remember: bool = False, secret: bool = False) -> str:
    """One entry, which may be several pasted lines. Raises EOFError at the end of the input."""
    if not at_terminal():
        line = _piped_line()
        screen.say(prompt + ("" if secret else line), "dim")
        return line

    if _IS_WINDOWS and not sys.__stdout__.isatty():  # type: ignore[union-attr]
        return _plain_line(prompt, secret=secret)  # there, the editor can draw only on standard output

    from prompt_toolkit import PromptSession
    from prompt_toolkit.patch_stdout import patch_stdout

    from runtime.threads import loop_is_running

    # The prompt is no result, so it goes to standard error. What background work prints meanwhile appears above it.
    with redirect_stdout(sys.stderr), patch_stdout(raw=True):
        session: PromptSession[str] = PromptSession(history=_history() if remember else None, is_password=secret)
        return well_formed(session.prompt(safe(prompt), in_thread=loop_is_running())).strip()


def _plain_line(prompt: str, *, secret: bool) -> str:
    from getpass import getpass

    print(safe(prompt), end="", file=sys.stderr, flush=True)
    return well_formed(getpass("") if secret else input()).strip()


def typed_path(typed: str) -> Path:
    """Dragged into a terminal, a path comes in quotes, or with a backslash before each space."""
    plain = environment.user_path(typed.removeprefix("& ").strip("\"'“”‘’"))
    unescaped = Path(re.sub(r"\\(\W)", r"\1", str(plain)))
    return unescaped if unescaped.exists() and not plain.exists() else plain


def read_all() -> str:
    return _piped(sys.stdin.buffer.read(MAX_PIPED_BYTES + 1))


def _piped_line() -> str:
    data = sys.stdin.buffer.readline(MAX_PIPED_BYTES + 1) if sys.stdin else b""
    if not data:
        raise EOFError
    return _piped(data)


def _piped(data: bytes) -> str:
    if len(data) > MAX_PIPED_BYTES:
        raise UsageError(t("The input is over {limit} MB. Send less text.", limit=MAX_PIPED_BYTES // 10**6))
    return decode(data).strip()


@cache
def _history() -> "History":
    from prompt_toolkit.history import FileHistory, InMemoryHistory

    class HistoryWithoutKeys(FileHistory):
        def store_string(self, string: str) -> None:
            super().store_string(redact(well_formed(string)))

    path = environment.home() / "input-history.txt"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return HistoryWithoutKeys(path)


async def ask_user(question: str) -> str:
    """Ctrl-C, or the end of the input, stops the run."""
    *lines, prompt = question.split("\n")
    for line in lines:
        screen.say(line)
    try:
        return read_line(prompt)
    except (EOFError, KeyboardInterrupt):
        raise RunStopped from None


def confirm(question: str) -> bool:
    return is_yes(read_line(f"{question} [y/N] "))


def is_yes(answer: str) -> bool:
    return as_keyword(answer) in ("y", "yes", "是", "是的", "好", "好的")


def choose(labels: Sequence[str], leave: str, *, briefly: bool = False) -> int | None:
    """Show a numbered list. Returns the index of the choice, or None for 0."""
    numbered = [*enumerate(labels, 1), (0, leave)]
    whole = "\n".join(f"{number:3}  {label}" for number, label in numbered)
    if briefly:
        screen.show_columns(f"{number:3}  {re.split('[:：]', label)[0]}" for number, label in numbered)
    else:
        screen.say(whole)
    while True:
        choice = as_keyword(read_line(t("Choose: ")))
        if choice in ("0", "q", *EXIT_WORDS):
            return None
        if choice in map(str, range(1, len(labels) + 1)):
            return int(choice) - 1
        if choice:
            screen.say(t("Type a number from 0 to {last}.", last=len(labels)), "yellow")
        elif briefly:
            screen.say(whole)


def run_menu(title: Callable[[], str], entries: Sequence[Entry], leave: str) -> None:
    """Offer `entries` until the user leaves. An error or Ctrl-C ends the entry, not the menu."""
    briefly = False
    with suppress(EOFError):
        while True:
            screen.say(f"\n{title()}", "bold")
            if (choice := choose([label for label, _ in entries], leave, briefly=briefly)) is None:
                return
            # From now on, the whole list would push the result off a small screen.
            briefly = at_terminal() and 2 * len(entries) > screen.console().height
            try:
                entries[choice][1]()
            except PlaygroundError as error:
                screen.show_error(error)
            except OSError as error:
                screen.show_error(screen.file_problem(error))
            except KeyboardInterrupt:
                screen.say(t("Interrupted."), "yellow")
