"""News of work that belongs to no run, such as a download or indexing. A run tells of its own work in events.

The lower packages report here, and do not know who listens. That is the terminal, or else `logging`.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from runtime.secrets import safe

MoveTo = Callable[[float], None]  # takes the amount that is done

in_background = ContextVar("in_background", default=False)  # the user may be typing, so nothing may move


class Watcher:
    def tell(self, text: str, *, is_a_warning: bool) -> None:
        import logging

        logging.getLogger("playground").warning(safe(text))  # a lower level is hidden, and a download takes long

    @contextmanager
    def progress(self, label: str, total: float | None) -> Iterator[MoveTo]:
        from runtime.threads import stop_if_abandoned

        self.tell(label, is_a_warning=False)
        yield lambda done: stop_if_abandoned()


watchers = [Watcher()]  # the last one is told


def say(text: str) -> None:
    watchers[-1].tell(text, is_a_warning=False)


def warn(text: str) -> None:
    watchers[-1].tell(text, is_a_warning=True)


def progress(label: str, total: float | None) -> AbstractContextManager[MoveTo]:
    return watchers[-1].progress(label, total)
