"""How long to wait before a failed request is sent again, and when to give up."""

import random

from llm.backends.base import Throttled, Transient

FIRST_WAIT_SECONDS = 0.5
_LONGEST_GUESS = 40  # times the first wait, when a throttle does not say how long it lasts


class Patience:
    """A server that is down gets a few quick retries. A throttle ends by itself, so it gets a budget of seconds."""

    def __init__(self, retries: int, throttle_seconds: float) -> None:
        self._retries, self._seconds_left = retries, throttle_seconds
        self._faults = self._throttles = 0

    def seconds_to_wait(self, failure: Transient) -> float | None:
        """None means give up."""
        if not isinstance(failure, Throttled):
            self._faults += 1
            return _spread(2 ** (self._faults - 1)) if self._faults <= self._retries else None
        self._throttles += 1
        if self._seconds_left <= 0 or (failure.retry_after or 0) > self._seconds_left:
            return None
        guess = _spread(min(2**self._throttles, _LONGEST_GUESS))
        seconds = min(max(failure.retry_after or guess, guess / 4), self._seconds_left)
        self._seconds_left -= seconds
        return seconds


def _spread(times: int) -> float:
    """Requests that failed together should not all come back together."""
    return FIRST_WAIT_SECONDS * times * random.uniform(1, 1.25)
