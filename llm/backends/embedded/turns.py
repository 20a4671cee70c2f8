"""The embedded model does one request at a time. Those that nobody waits for give way to the others."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")

IDLE_SECONDS = 1.0  # before background work starts; the calls of one run follow each other sooner than that
_POLL_SECONDS = 0.02  # requests come from several event loops, which can share no asyncio lock


class Turns:
    def __init__(self) -> None:
        self._queue: deque[object] = deque()

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        self._queue.append(ticket := object())
        try:
            while self._queue[0] is not ticket:
                await asyncio.sleep(_POLL_SECONDS)
            yield
        finally:
            self._queue.remove(ticket)

    async def when_idle(self, work: Callable[[], Awaitable[T]]) -> T:
        """`work` is stopped as soon as anyone else wants a turn, and started again later."""
        while True:
            await asyncio.sleep(IDLE_SECONDS)
            if self._queue:
                continue
            async with self.take():
                running = asyncio.ensure_future(work())
                try:
                    while not running.done() and len(self._queue) == 1:
                        await asyncio.wait([running], timeout=_POLL_SECONDS)
                finally:
                    running.cancel()
                    await asyncio.wait([running])
            if not running.cancelled():
                return running.result()
