"""Work that follows in a thread of its own, one piece at a time, and that an exit does not wait long for."""

import atexit
import threading
from collections.abc import Callable
from contextlib import suppress

from runtime.errors import PlaygroundError
from runtime.terminal import screen

_SECONDS_TO_STOP = 5


class Later:
    """`step` does a little of the work for a name, and returns whether there is more. The names take turns."""

    def __init__(self, step: Callable[[str], bool]) -> None:
        self._step, self._due, self._lock = step, dict[str, None](), threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, name: str) -> None:
        with self._lock:
            self._due[name] = None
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
        screen.in_background.set(True)
        while name := self._next():
            try:
                if self._step(name):
                    self.add(name)
            except (PlaygroundError, OSError) as error:
                screen.warn(str(error))

    def _next(self) -> str:
        with self._lock:
            if name := next(iter(self._due), ""):
                del self._due[name]
            else:
                self._thread = None
                atexit.unregister(self.stop)
            return name
