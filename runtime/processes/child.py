"""Runs a command that can be killed. A thread cannot be, so work that a model can make endless goes here."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from runtime.threads import in_thread


@contextmanager
def started(
    command: Sequence[str] | str,
    given: bytes | None,
    *,
    stderr: int,
    stdout: int = subprocess.PIPE,
    env: Mapping[str, str] | None = None,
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
            env=env,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
        )
    try:
        yield process
    finally:
        with suppress(OSError):
            _kill_with_its_children(process)
        process.wait()


def _kill_with_its_children(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:  # a shell, or the launcher of a virtual environment, is only the parent of the work
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()


async def read_up_to(pipe: IO[bytes] | None, size: int) -> bytes:
    """Until it ends, or `size` bytes have come."""
    assert pipe

    def read() -> bytes:
        with pipe:
            return pipe.read(size)

    return await in_thread(read)
