"""Runs a command that can be killed. A thread cannot be, so work that a model can make endless goes here."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from runtime.threads import in_thread

_SECONDS_TO_DIE = 10
_WINDOWS_FLAGS = 0x200 | 0x4  # a group of its own, and suspended until it is in a job
_ENDS_WITH_ITS_HANDLE, _NO_CRASH_DIALOG = 0x2000, 0x400
_BUILT_INTO_CMD = "call cd chdir copy del dir echo exit for if md mkdir move popd pushd rd rem ren rmdir set start type"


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
            creationflags=_WINDOWS_FLAGS if sys.platform == "win32" else 0,
        )
    with ExitStack() as ending:
        ending.callback(_reap, process)
        ending.callback(_group_of(process))
        yield process


def _group_of(process: subprocess.Popen[bytes]) -> Callable[[], None]:
    """Returns what kills the group. A shell, or a virtual environment's launcher, is only the parent of the work."""
    if sys.platform != "win32":

        def kill() -> None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)

        return kill

    import psutil
    import win32job

    # Windows ends a job's processes when its handle is closed, so also when this process is killed.
    job, kind = win32job.CreateJobObject(None, ""), win32job.JobObjectExtendedLimitInformation
    limits = win32job.QueryInformationJobObject(job, kind)
    limits["BasicLimitInformation"]["LimitFlags"] = _ENDS_WITH_ITS_HANDLE | _NO_CRASH_DIALOG
    win32job.SetInformationJobObject(job, kind, limits)
    win32job.AssignProcessToJobObject(job, process._handle)
    psutil.Process(process.pid).resume()
    return job.Close


def _reap(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait(_SECONDS_TO_DIE)


def is_known_to_the_shell(command: str) -> bool:
    """Other shells have a special exit code for a missing command. That of Windows gives 1, as failed tests do."""
    first = re.match(r'[\s@(]*(?:"([^"]*)"|([^\s&|<>()]+))', command)
    if sys.platform != "win32" or not first:
        return True
    name = os.path.expandvars(first[1] or first[2] or "")
    return name.lower().rstrip(".") in _BUILT_INTO_CMD.split() or bool(shutil.which(name))


async def read_up_to(pipe: IO[bytes] | None, size: int) -> bytes:
    """Until it ends, or `size` bytes have come."""
    assert pipe

    def read() -> bytes:
        with pipe:
            return pipe.read(size)

    return await in_thread(read)
