"""Server-sent events, from work that is cancelled when its reader leaves."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from fastapi import Response
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.types import Receive, Scope, Send

from runtime.errors import describe
from runtime.events import Json
from web.replies import as_json
from web.turns import Stopping


class Feed:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: asyncio.Queue[Json] = asyncio.Queue()

    def send(self, kind: str, /, **fields: object) -> None:
        """Also from a tool's thread."""
        with suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._queue.put_nowait, {"type": kind, **fields})

    def of(self, work: asyncio.Task[Any]) -> Response:
        """All that is sent until `work` ends, then its error if it raised one, and last `done`."""
        work.add_done_callback(self._finish)
        return _Stream(self._events(), work)

    def _finish(self, work: asyncio.Task[Any]) -> None:
        if error := Stopping() if work.cancelled() else work.exception():
            self.send("error", message=describe(error))
        self.send("done")

    async def _events(self) -> AsyncIterator[ServerSentEvent]:
        kind = ""
        while kind != "done":
            kind = (event := await self._queue.get())["type"]
            yield as_event(event)


def as_event(event: Json) -> ServerSentEvent:
    # Some readers end a line at these characters too.
    data = as_json(event).translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"})
    return ServerSentEvent(data, event=event["type"], sep="\n")


class _Stream(EventSourceResponse):
    def __init__(self, events: AsyncIterator[ServerSentEvent], work: asyncio.Task[Any]) -> None:
        super().__init__(events, sep="\n", shutdown_grace_period=3)
        self._work = work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._work.cancel()
