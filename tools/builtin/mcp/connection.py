"""A connection to one MCP server.

The MCP client must be opened and closed by one task, and may cancel that task when the server dies. So each
connection has a task of its own, on the background loop, where it also outlives any one run.
"""

import asyncio
import atexit
import logging
import os
import re
import tempfile
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from runtime.errors import describe
from runtime.events import Json
from runtime.i18n import t
from runtime.network import client_options
from runtime.secrets import redact
from runtime.text.strings import one_line
from runtime.threads import in_background
from tools.builtin.mcp.config import Server

if TYPE_CHECKING:
    import mcp
    from mcp.client.session import MessageHandlerFnT
    from mcp.types import CallToolResult

_MAX_PAGES = 100
_CLOSE_SECONDS = 5
_SUBSCRIBE_SECONDS = 1
# The SDK hands on only a few basic variables. Behind a proxy, a server such as npx or uvx needs these too.
_NETWORK_VARIABLES = re.compile(r"(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)", re.IGNORECASE)


class Unavailable(Exception):
    """The server is down, hangs or has died."""


class Connection:
    def __init__(self, server: Server, connect_seconds: float) -> None:
        self.server, self._connect_seconds = server, connect_seconds
        self._opened: Future[mcp.Client] | None = None
        self._holder: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self._tools: list[Json] = []
        self.changes = self.changes_listed = 0  # of its tools: as announced, and as they were last asked for

    @property
    def has_new_tools(self) -> bool:
        return self.changes > self.changes_listed

    async def tools(self) -> list[Json]:
        return await asyncio.wrap_future(in_background(self._current_tools()))

    async def _current_tools(self) -> list[Json]:
        was_told, self.changes_listed = self.has_new_tools, self.changes
        client = await self._open()
        if was_told:
            with suppress(Exception):  # the old list is better than none
                self._tools = await asyncio.wait_for(_list_tools(client), self._connect_seconds)
        return self._tools

    async def _hear(self, message: object) -> None:
        self.changes += getattr(message, "method", "") == "notifications/tools/list_changed"

    async def _listen(self, client: "mcp.Client", listening: asyncio.Event) -> None:
        """Older servers announce a change unasked. Since the protocol of July 2026, a client has to subscribe."""
        with suppress(Exception):
            async with client.listen(tools_list_changed=True) as changes:
                listening.set()
                async for _ in changes:
                    self.changes += 1
        listening.set()

    async def call(self, name: str, arguments: Json) -> "CallToolResult":
        return await asyncio.wrap_future(in_background(self._call(name, arguments)))

    async def _call(self, name: str, arguments: Json) -> "CallToolResult":
        from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

        client = await self._open()
        try:
            return await client.call_tool(name, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            self._closing.set()  # the next call connects again
            raise Unavailable(t("it closed the connection")) from None

    async def _open(self) -> "mcp.Client":
        if self.server.problem:
            raise Unavailable(self.server.problem)
        if self._opened is None or self._closing.is_set():
            self._opened, self._closing = Future(), asyncio.Event()
            self._opened.set_running_or_notify_cancel()
            self._holder = asyncio.create_task(self._hold(self._opened, self._closing))
            atexit.register(self._close_at_exit, self._holder)
        return await asyncio.wrap_future(self._opened)

    async def _hold(self, opened: "Future[mcp.Client]", closing: asyncio.Event) -> None:
        import mcp  # noqa: F401  (slow, and not the server's fault, so it comes before the clock starts)

        for name in ("mcp", "client"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # they log tracebacks for what is reported below

        def give_up(reason: str) -> None:
            closing.set()
            if not opened.done():
                opened.set_exception(Unavailable(one_line(redact(reason), 300)))

        def too_slow() -> None:
            give_up(t("no answer within {seconds} s", seconds=f"{self._connect_seconds:g}"))
            cancel()

        assert self._holder
        cancel = self._holder.cancel
        timer = asyncio.get_running_loop().call_later(self._connect_seconds, too_slow)
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                async with _client(self.server.with_variables(), log, self._hear) as client, AsyncExitStack() as stack:
                    stack.callback(asyncio.create_task(self._listen(client, listening := asyncio.Event())).cancel)
                    self._tools = await _list_tools(client)
                    timer.cancel()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(listening.wait(), _SUBSCRIBE_SECONDS)
                    opened.set_result(client)
                    await closing.wait()
            except KeyError as error:
                give_up(t("{name} is not set", name=error.args[0]))
            except (Exception, BaseExceptionGroup, asyncio.CancelledError) as error:
                log.seek(0)
                give_up(f"{describe(error)} {log.read().strip().rpartition(chr(10))[2]}")
            finally:
                timer.cancel()

    @staticmethod
    def _close_at_exit(holder: asyncio.Task[None]) -> None:
        async def close() -> None:
            if not holder.cancelling():
                holder.cancel()
            await asyncio.wait([holder])

        with suppress(TimeoutError, KeyboardInterrupt):
            in_background(close()).result(_CLOSE_SECONDS)


@asynccontextmanager
async def _client(server: Server, log: TextIO, hear: "MessageHandlerFnT") -> "AsyncIterator[mcp.Client]":
    import httpx2
    import mcp
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    async with AsyncExitStack() as stack:
        if server.type == "sse":
            raise ValueError(t("the old SSE transport is not supported; use the server's streamable HTTP address"))
        if server.url:
            timeout = httpx2.Timeout(30, read=None)
            http = httpx2.AsyncClient(headers=server.headers, timeout=timeout, **client_options(server.url))
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)
        else:
            inherited = {name: value for name, value in os.environ.items() if _NETWORK_VARIABLES.fullmatch(name)}
            launch = mcp.StdioServerParameters(
                command=server.command or "", args=server.args, env=inherited | server.env, cwd=server.cwd
            )
            transport = stdio_client(launch, errlog=log)
        yield await stack.enter_async_context(mcp.Client(transport, message_handler=hear))


async def _list_tools(client: "mcp.Client") -> list[Json]:
    tools: list[Json] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            read_only = bool(tool.annotations and tool.annotations.read_only_hint)
            tools.append(
                {
                    "name": tool.name,
                    "description": (tool.description or "").strip(),
                    "parameters": {"type": "object", "properties": {}, **tool.input_schema},
                    "example": (tool.meta or {}).get("example") if read_only else None,
                    "hints": tool.annotations.model_dump(exclude_none=True) if tool.annotations else {},
                }
            )
        if not (cursor := page.next_cursor):
            break
    return tools
