"""The default sandbox: pydantic-monty, an interpreter for a subset of Python that has no way out to the system."""

import asyncio
import os
import re
import signal
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.errors import Refusal
from runtime.events import Json
from runtime.threads import in_thread
from runtime.workspace.folder import MAX_ENTRIES, Files, entries_in
from runtime.workspace.paths import MOUNT_POINT
from tools.builtin.child_process import job_command, run_job
from tools.builtin.sandbox.common import NO_NETWORK, NO_OTHER_FILES, Limits, Outcome, lay_out
from tools.builtin.sandbox.session import Session

if TYPE_CHECKING:
    from pydantic_monty import ResourceLimits

ABOUT = "It has math, json, re, csv, datetime, random, statistics, collections and pathlib, but no pandas or yield."

_MAX_FILE_OPERATIONS = 100_000
_LONGEST_SESSION_SECONDS = 24 * 3600
_NETWORK_MODULES = re.compile(r"No module named '(socket|ssl|urllib|http|requests|httpx|aiohttp|ftplib|smtplib)\b")
_PROCESS_MODULES = re.compile(
    r"No module named '(subprocess|ctypes|multiprocessing)\b|'os' has no attribute '(system|popen)'"
)


async def run(code: str, files: Files, limits: Limits) -> Outcome:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        await in_thread(lambda: lay_out(files, Path(copy)))
        seconds = limits.seconds + limits.start_seconds
        try:
            async with asyncio.timeout(seconds):  # monty's own clock stands still during file operations
                done = await run_job(__name__, {"code": code, "folder": copy, "given": asdict(limits)}, seconds)
        except TimeoutError:
            raise limits.passed("time") from None
        return Outcome(**done, files=await in_thread(lambda: _read_back(Path(copy), len(files), limits)))


def open_session(functions: list[str], limits: Limits) -> Session:
    return Session(job_command(f"{__name__}_session", _LONGEST_SESSION_SECONDS), functions, limits)


def _read_back(folder: Path, count_before: int, limits: Limits) -> Files:
    entries = list(entries_in(folder))
    if len(entries) > count_before + MAX_ENTRIES or sum(entry.size for entry in entries) > 3 * limits.disk_bytes:
        raise limits.passed("disk")
    return {entry.path: b"" if entry.path.endswith("/") else (folder / entry.path).read_bytes() for entry in entries}


class Printed:
    """Collects what the code prints, and ends monty's worker when that is too much."""

    def __init__(self, limits: Limits, worker: int | None) -> None:
        self.data, self._most, self._worker = bytearray(), limits.output_bytes, worker

    def __call__(self, _: str, text: str) -> None:
        if len(self.data) <= self._most:
            self.data.extend(text.encode(errors="replace"))
        if len(self.data) > self._most and self._worker:
            with suppress(OSError):  # raising here would not stop the code
                os.kill(self._worker, signal.SIGTERM)


def resource_limits(limits: Limits) -> "ResourceLimits":
    return {
        "max_feed_duration_secs": limits.seconds,
        "max_total_sleep_secs": limits.seconds,
        "max_memory": limits.memory_bytes,
        "max_suspensions": _MAX_FILE_OPERATIONS,
    }


def limit_behind(error: BaseException) -> str:
    """The limit that the code went over, if that is why it failed."""
    if isinstance(error, MemoryError):
        return "memory"
    if isinstance(error, TimeoutError) or "time limit" in str(error):
        return "time"
    return "disk" if "disk write limit" in str(error) else ""


def work(code: str, folder: str, given: Json) -> Json:
    """In a process of its own, since monty writes to the terminal, and cannot be interrupted from a thread."""
    from pydantic_monty import NOT_HANDLED, Monty, MontyError, MountDir

    limits, refusals = Limits(**given), list[str]()

    def outside_the_mount(*, name: str, args: tuple[object, ...], **_: object) -> object:
        if name in ("os.environ", "os.getenv"):
            refusals.append("The sandbox has no environment variables.")
        elif args and not f"{args[0]}/".startswith(f"{MOUNT_POINT}/") and str(args[0]).startswith("/"):
            refusals.append(NO_OTHER_FILES)
        return NOT_HANDLED

    mount = MountDir(host_path=folder, virtual_path=MOUNT_POINT, mode="read-write", write_bytes_limit=limits.disk_bytes)
    error: MontyError | None = None
    with mount, Monty(max_processes=1) as pool, pool.checkout(limits=resource_limits(limits)) as session:
        printed = Printed(limits, session.worker_pid)
        try:
            value = session.feed_run(code, mount=mount, print_callback=printed, os=outside_the_mount)
            ending = "" if value is None else repr(value)
        except MontyError as raised:
            error, ending = raised, getattr(raised, "display", raised.__str__)()
    if len(printed.data) + len(ending) > limits.output_bytes:
        raise limits.passed("output")
    if "cannot suspend" in ending:
        ending += "\nThis Python cannot read a file inside map() or a key function. Read it into a list first."
    if error:
        refusals += _refusals_in(error.exception(), limits)
    return {"output": printed.data.decode() + ending, "failed": bool(error), "refusals": refusals}


def _refusals_in(error: BaseException, limits: Limits) -> list[str]:
    """Raises for a limit, since what the code left behind then may be half written."""
    if limit := limit_behind(error):
        raise limits.passed(limit)
    if "suspension limit" in str(error):
        raise Refusal(f"The code made over {_MAX_FILE_OPERATIONS} file operations. Write in larger pieces.")
    if _PROCESS_MODULES.search(str(error)):
        return ["The sandbox cannot start other programs."]
    return [NO_NETWORK] if _NETWORK_MODULES.search(str(error)) else []
