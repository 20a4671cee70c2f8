"""HTTP requests to one OpenAI-compatible server. Every failure becomes one that the client understands.

This uses an HTTP library and not the openai SDK. Bodies are sent as they are and retries happen above, so the SDK would
have nothing to do, and importing it takes longer than all the rest of a start.
"""

import asyncio
import json
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_core import to_json

from llm.backends import complaints
from llm.backends.base import Transient
from runtime.errors import SetUpError, UsageError, describe
from runtime.events import Json
from runtime.i18n import t
from runtime.network import client_options, is_loopback, public_form
from runtime.text.strings import well_formed
from runtime.threads import is_background

_CONNECT_SECONDS = 10
_CLOSING_SECONDS = 0.2
_MAX_REPLY_BYTES = 50_000_000
_OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_closers: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly


class Endpoint:
    """One base URL and its key. `prefix` starts the names of its settings, for error messages."""

    def __init__(self, base_url: str, api_key: str | None, prefix: str = "LLM", provider: str = "") -> None:
        self.base_url, self._api_key, self._prefix, self._provider = base_url, api_key, prefix, provider
        self._shown_url = public_form(base_url)
        self._clients: dict[asyncio.AbstractEventLoop, httpx2.AsyncClient] = {}

    def open(self) -> httpx2.AsyncClient:
        """Connections belong to an event loop, so each loop gets a client that closes when the loop does."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients[loop] = self._connect()
            if not is_background(loop):  # that one ends only with the process
                _closers.add(closer := loop.create_task(self._close_with_loop()))
                closer.add_done_callback(_closers.discard)
        return self._clients[loop]

    def _connect(self) -> httpx2.AsyncClient:
        headers = {"Authorization": f"Bearer {self._api_key or 'none'}", "Content-Type": "application/json"}
        if urlsplit(self.base_url).hostname == "api.openai.com":
            headers |= {header: os.environ[name] for header, name in _OPENAI_ACCOUNT.items() if os.environ.get(name)}
        try:
            return httpx2.AsyncClient(
                base_url=self.base_url,
                headers=headers,
                follow_redirects=True,
                limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=100),
                **client_options(self.base_url),
            )
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise UsageError(
                t("The proxy cannot be used ({reason}). Check HTTPS_PROXY and ALL_PROXY.", reason=describe(error))
            ) from None

    async def _close_with_loop(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.create_future()
        except asyncio.CancelledError:
            await self._clients.pop(loop).aclose()

    async def request(self, path: str, body: Json | None = None, *, seconds: float | None = None) -> Any:
        """The JSON of the reply. With a `body` it is a POST, and without one a GET."""
        async with self._exchange(path, body, seconds) as response:
            return await self._json_of(response)

    def at_root(self, path: str) -> str:
        """The address of one of llama.cpp's or Ollama's own routes, which lie beside /v1."""
        return self.base_url.removesuffix("/v1") + path

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Any]:
        """The JSON of each server-sent event."""
        async with self._exchange(path, body, None) as response:
            if re.search("json|html", response.headers.get("content-type", "")):
                yield _as_chunk(await self._json_of(response))
                return
            response.headers["content-type"] = "text/event-stream"  # some servers call it plain text
            events = aiter(httpx2.EventSource(response, max_event_size=_MAX_REPLY_BYTES))
            async for event in events:
                if event.data.startswith("[DONE]"):
                    break
                if isinstance(chunk := event.data and event.json(), dict):
                    if chunk.get("error"):
                        raise complaints.for_error_object(chunk)
                    yield chunk
            with suppress(TimeoutError, httpx2.TransportError):  # a connection that is read to its end is used again
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await anext(events, None)

    @asynccontextmanager
    async def _exchange(self, path: str, body: Json | None, seconds: float | None) -> AsyncIterator[httpx2.Response]:
        method, content = ("GET", None) if body is None else ("POST", _encoded(body))
        timeout = httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            async with self.open().stream(method, path, content=content, timeout=timeout) as response:
                if not response.is_success:
                    data = bytes(await self._bytes_of(response))
                    raise complaints.for_status(response, data, self._shown_url, self._prefix, self._provider)
                yield response
        except httpx2.RequestError as error:
            raise self._for_connection(error) from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise Transient(t("the reply was incomplete or not JSON")) from None

    async def _bytes_of(self, response: httpx2.Response) -> bytearray:
        data = bytearray()
        async for part in response.aiter_bytes():
            data += part
            if len(data) > _MAX_REPLY_BYTES:
                raise self.wrong_address("> 50 MB")
        return data

    async def _json_of(self, response: httpx2.Response) -> Any:
        data = await self._bytes_of(response)
        if "html" in response.headers.get("content-type", "") or data.lstrip().startswith(b"<"):
            raise self.wrong_address(t("it sent an HTML page"))
        return json.loads(data)

    def _for_connection(self, cause: BaseException) -> Exception:
        if not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Transient(t("the connection broke before the reply was complete"))
        problem = t(
            "Cannot connect to {url} ({reason}). Check that the server is running, the network, and {prefix}_BASE_URL.",
            url=self._shown_url,
            reason=describe(cause),
            prefix=self._prefix,
        )
        return SetUpError(problem) if is_loopback(self.base_url) else Transient(problem.rstrip(".。"))

    def wrong_address(self, sign: str) -> SetUpError:
        return complaints.wrong_address(self._shown_url, self._prefix, sign)


def _encoded(body: Json) -> bytes:
    """Every step sends the whole conversation again, so the faster encoder is worth having."""
    try:
        return to_json(body)
    except ValueError:  # half of a surrogate pair
        return well_formed(json.dumps(body, ensure_ascii=False)).encode()


def _as_chunk(reply: object) -> Json:
    """Some servers ignore `stream`, and send the whole reply at once."""
    if not isinstance(reply, dict) or reply.get("error"):
        raise complaints.for_error_object(reply)
    choices = [
        {"delta": choice.get("message"), "finish_reason": choice.get("finish_reason") or "stop"}
        for choice in reply.get("choices") or ()
        if isinstance(choice, dict)
    ]
    return reply | {"choices": choices}
