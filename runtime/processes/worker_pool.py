"""A few child processes that run a module's function `work`. They stay for the next job, unless one must be killed."""

import asyncio
import atexit
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from typing import Any

from runtime.errors import ToolError
from runtime.events import Json
from runtime.processes import job
from runtime.processes.child import started
from runtime.threads import in_thread

_JOBS_IN_A_LIFE = 200  # then it is replaced, since its caches only grow
_LOOK_EVERY = 0.02  # seconds


class _Worker:
    def __init__(self, module: str, seconds: float) -> None:
        self.life, self.jobs = ExitStack(), 0
        command = [sys.executable, "-P", job.__file__, module, str(seconds)]
        self.process = self.life.enter_context(started(command, None, stderr=subprocess.DEVNULL))

    def ask(self, arguments: Json) -> bytes:
        """Empty if it has died."""
        assert self.process.stdin and self.process.stdout
        self.jobs += 1
        with suppress(OSError):
            self.process.stdin.write(job.encode(arguments) + b"\n")
            self.process.stdin.flush()
            return bytes(self.process.stdout.readline())
        return b""


class WorkerPool:
    """Runs `module.work`. It serves every thread and event loop of the process."""

    def __init__(self, module: str, size: int) -> None:
        self._module, self._places, self._idle = module, threading.Semaphore(size), list[_Worker]()
        atexit.register(self.close)

    async def run(self, arguments: Json, seconds: float) -> Any:
        """Raises `TimeoutError` after `seconds` of work. The wait for a free worker does not count."""
        while not self._places.acquire(blocking=False):
            await asyncio.sleep(_LOOK_EVERY)
        with ExitStack() as ending:
            ending.callback(self._places.release)
            worker, output = self._take(seconds), b""
            try:
                async with asyncio.timeout(seconds):
                    output = await in_thread(lambda: worker.ask(arguments))
            finally:
                self._idle.append(worker) if output and worker.jobs < _JOBS_IN_A_LIFE else worker.life.close()
        if isinstance(outcome := job.read_outcome(output), ToolError):
            raise outcome
        return outcome

    def _take(self, seconds: float) -> _Worker:
        with suppress(IndexError):
            while (worker := self._idle.pop()).process.poll() is not None:
                worker.life.close()
            return worker
        return _Worker(self._module, seconds)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().life.close()
