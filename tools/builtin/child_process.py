"""Runs a command that can be killed. A thread cannot be, so work that a model can make endless goes here."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from runtime.errors import ToolError
from runtime.events import Json
from runtime.threads import in_thread
from tools.builtin import job


async def run_job(module: str, arguments: Json, seconds: float) -> Any:
    """The result of `module.work(**arguments)`, from a Python process of its own. Cancelling this kills it."""
    with started(job_command(module, seconds), job.encode(arguments), stderr=subprocess.DEVNULL) as process:
        outcome = job.read_outcome(await read_up_to(process.stdout, -1))
    if isinstance(outcome, ToolError):
        raise outcome
    return outcome


def job_command(module: str, seconds: float) -> list[str]:
    return [sys.executable, "-P", str(Path(job.__file__)), module, str(seconds)]


@contextmanager
def started(
    command: Sequence[str] | str, given: bytes | None, *, stderr: int, stdout: int = subprocess.PIPE
) -> Iterator[subprocess.Popen[bytes]]:
    """The process, with `given` as its input, or else a pipe. Leaving the block kills it, with all that it has started.

    A command in one text is the user's own, and is for the shell.
    """
    with tempfile.TemporaryFile() as stdin:
        stdin.write(given or b"")
        stdin.seek(0)
        # A session of its own also keeps the terminal's Ctrl-C, and so a traceback, away from it.
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            stdin=subprocess.PIPE if given is None else stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
    try:
        yield process
    finally:
        with suppress(OSError):
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
        process.wait()


async def read_up_to(pipe: IO[bytes] | None, size: int) -> bytes:
    """Until it ends, or `size` bytes have come."""
    assert pipe

    def read() -> bytes:
        with pipe:
            return pipe.read(size)

    return await in_thread(read)
