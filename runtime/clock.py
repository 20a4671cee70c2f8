"""The time, in the one form in which it is stored."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def precise_now() -> str:
    """For when the order matters."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def today() -> str:
    """The user's own date, which may not be that of UTC."""
    return date.today().isoformat()


def local_date(stored: str) -> str:
    return local_time(stored)[:10]


def local_time(stored: str) -> str:
    try:
        return f"{datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return stored


class Stopwatch:
    """The seconds since a run began, without those in which it waited for a person."""

    def __init__(self) -> None:
        self._counted, self._since, self._holds = 0.0, time.monotonic(), 0

    def read(self) -> float:
        return self._counted + (0 if self._holds > 0 else time.monotonic() - self._since)

    @contextmanager
    def held(self, is_held: bool = True) -> Iterator[None]:
        """With False, it runs again inside a hold."""
        self._hold(1 if is_held else -1)
        try:
            yield
        finally:
            self._hold(-1 if is_held else 1)

    def _hold(self, change: int) -> None:
        self._counted, self._since, self._holds = self.read(), time.monotonic(), self._holds + change
