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
from web.replies import as_json, as_openai_error, status_of
from web.turns import Stopping


class Feed:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()

    def send(self, kind: str, /, **fields: object) -> None:
        """Also from a tool's thread."""
        self._add(as_event({"type": kind, **fields}))

    def of(self, work: asyncio.Task[Any]) -> Response:
        """All that is sent until `work` ends, then its error if it raised one, and last `done`."""

        def finish(work: asyncio.Task[Any]) -> None:
            self._end(Stopping() if work.cancelled() else work.exception())
            self._add(None)

        work.add_done_callback(finish)
        return _Stream(self._events(), work)

    def _end(self, error: BaseException | None) -> None:
        if error:
            self.send("error", message=describe(error))
        self.send("done")

    def _add(self, event: ServerSentEvent | None) -> None:
        with suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._queue.put_nowait, event)

    async def _events(self) -> AsyncIterator[ServerSentEvent]:
        while event := await self._queue.get():
            yield event


class ChunkFeed(Feed):
    """As OpenAI streams: its events have no names."""

    is_empty = True

    def put(self, chunk: Json) -> None:
        self.is_empty = False
        self._add(ServerSentEvent(_on_one_line(chunk), sep="\n"))

    def _end(self, error: BaseException | None) -> None:
        if error:
            self.put(as_openai_error(status_of(error), describe(error), error))
        self._add(ServerSentEvent("[DONE]", sep="\n"))


def as_event(event: Json) -> ServerSentEvent:
    return ServerSentEvent(_on_one_line(event), event=event["type"], sep="\n")


def _on_one_line(value: Json) -> str:
    """Some readers end a line at these characters too."""
    return as_json(value).translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"})


class _Stream(EventSourceResponse):
    def __init__(self, events: AsyncIterator[ServerSentEvent], work: asyncio.Task[Any]) -> None:
        super().__init__(events, sep="\n", shutdown_grace_period=3)
        self._work = work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._work.cancel()
