"""Work that follows in a thread of its own, one piece at a time, and that an exit does not wait long for."""

import atexit
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context

from llm.calling.spending import Purse, purse
from runtime import status
from runtime.errors import located

RETRY_SECONDS = 60
_SECONDS_TO_STOP = 5


class BackgroundWork:
    """`step` does a little of the work for a name, and returns whether there is more. The names take turns."""

    def __init__(self, step: Callable[[str], bool]) -> None:
        self._step, self._due, self._lock = step, dict[str, Purse | None](), threading.Lock()
        self._thread: threading.Thread | None = None
        self._timers: dict[str, threading.Timer] = {}
        self.problems: dict[str, str] = {}  # by name: why its last step failed

    def add(self, name: str) -> None:
        """Whoever asks for the work pays for it."""
        with self._lock:
            self._due[name] = purse.get()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="embedding", daemon=True)
                self._thread.start()
                atexit.register(self.stop)

    def wait(self, seconds: float | None = None) -> None:
        if thread := self._thread:
            thread.join(seconds)

    def stop(self) -> None:
        """The step that is under way is finished first, since an encoder can crash if the process ends beneath it."""
        with self._lock:
            self._step, self._due = lambda name: False, {}
        with suppress(KeyboardInterrupt):
            self.wait(_SECONDS_TO_STOP)

    def _work(self) -> None:
        status.in_background.set(True)
        while due := self._next():
            name, payer = due
            purse.set(payer)
            try:
                if self._step(name):
                    self.add(name)
                self.problems.pop(name, None)
            except Exception as error:  # the other names must still get their turns
                self._try_again_later(name, located(error))

    def _try_again_later(self, name: str, problem: str) -> None:
        if self.problems.get(name) != problem:
            status.warn(problem)
        self.problems[name] = problem
        (timer := threading.Timer(RETRY_SECONDS, copy_context().run, [self.add, name])).daemon = True
        if not (earlier := self._timers.get(name)) or not earlier.is_alive():
            self._timers[name] = timer
            timer.start()

    def _next(self) -> tuple[str, Purse | None] | None:
        with self._lock:
            for name in self._due:
                return name, self._due.pop(name)
            self._thread = None
            atexit.unregister(self.stop)
            return None
