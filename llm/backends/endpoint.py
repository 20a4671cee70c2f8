"""Requests to one server, through the openai package. Every failure becomes one that the client understands.

Bodies go out exactly as the run file has them. Replies are read as plain JSON, since providers add their own fields.
"""

import asyncio
import json
import re
import sys
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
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
_MAX_REPLY_BYTES = 50_000_000
_USUAL_HEADERS = re.compile("host|accept.*|connection|content-.*|user-agent|authorization")
_closers: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly

# openai looks into the older httpx if that is loaded, and fails while Chroma's thread is loading it. An import waits.
vars(openai._httpx2)["_loaded_legacy_httpx"] = lambda: import_module("httpx") if "httpx" in sys.modules else None


class Endpoint:
    """One base URL and its key. `prefix` starts the names of its settings, for error messages."""

    def __init__(self, base_url: str, api_key: str | None, prefix: str = "LLM", provider: str = "") -> None:
        self.base_url, self._api_key, self._prefix, self._provider = base_url, api_key or "none", prefix, provider
        self._shown_url = public_form(base_url)
        self.headers = {"Authorization": f"Bearer {self._api_key}"}  # OPENAI_CUSTOM_HEADERS may have another key
        self._clients: dict[asyncio.AbstractEventLoop, openai.AsyncOpenAI] = {}

    def open(self) -> openai.AsyncOpenAI:
        """Connections belong to an event loop, so each loop gets a client that closes when the loop does."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients[loop] = self._connect()
            if not is_background(loop):  # that one ends only with the process
                _closers.add(closer := loop.create_task(self._close_with_loop()))
                closer.add_done_callback(_closers.discard)
        return self._clients[loop]

    def _connect(self) -> openai.AsyncOpenAI:
        hooks: Json = {"request": [self._without_openai_settings], "response": [self._read_with_care]}
        try:
            http = openai.DefaultAsyncHttpxClient(event_hooks=hooks, **client_options(self.base_url))
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise UsageError(
                t("The proxy cannot be used ({reason}). Check HTTPS_PROXY and ALL_PROXY.", reason=describe(error))
            ) from None
        # Retries happen above, where each one is an event.
        return openai.AsyncOpenAI(
            base_url=self.base_url, api_key=self._api_key, default_headers=self.headers, max_retries=0, http_client=http
        )

    async def _close_with_loop(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.create_future()
        except asyncio.CancelledError:
            await self._clients.pop(loop).close()

    async def _without_openai_settings(self, request: httpx2.Request) -> None:
        """The package turns OPENAI_ variables into headers, and those are for OpenAI alone."""
        if request.url.host != "api.openai.com" or urlsplit(self.base_url).hostname != "api.openai.com":
            for name in [name for name in request.headers if not _USUAL_HEADERS.fullmatch(name)]:
                del request.headers[name]

    async def _read_with_care(self, response: httpx2.Response) -> None:
        """The package sets no limit of size, and loses a stream's first event to a byte-order mark."""
        read, is_whole = response.aiter_bytes, _is_whole(response) or not response.is_success

        async def parts(chunk_size: int | None = None) -> AsyncIterator[bytes]:
            size, is_first = 0, True
            async for part in read(chunk_size):
                if (size := len(part) + size * (is_whole or b"data:" not in part)) > _MAX_REPLY_BYTES:
                    raise self.wrong_address("> 50 MB")
                part = part.lstrip(b"\xef\xbb\xbf") if is_first else part
                is_first = is_first and not part
                yield part

        vars(response)["aiter_bytes"] = parts

    async def request(self, path: str, body: Json | None = None, *, seconds: float | None = None) -> Any:
        """The JSON of the reply. With a `body` it is a POST, and without one a GET."""
        async with self._exchange(path, body, seconds) as reply:
            return await self._json_of(reply.response)

    def at_root(self, path: str) -> str:
        """The address of one of llama.cpp's or Ollama's own routes, which lie beside /v1."""
        return self.base_url.removesuffix("/v1") + path

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Any]:
        """The JSON of each server-sent event."""
        async with self._exchange(path, body, None) as reply:
            if _is_whole(reply.response):
                yield _as_chunk(await self._json_of(reply.response))
                return
            async for chunk in reply:
                if isinstance(chunk, dict):
                    yield chunk

    @asynccontextmanager
    async def _exchange(
        self, path: str, body: Json | None, seconds: float | None
    ) -> AsyncIterator[openai.AsyncStream[object]]:
        client, events = self.open(), openai.AsyncStream[object]
        how: Json = {"options": {"timeout": httpx2.Timeout(seconds, connect=_CONNECT_SECONDS)}, "stream_cls": events}
        try:
            if body is None:
                reply = await client.get(path, cast_to=object, stream=True, **how)
            else:
                reply = await client.post(path, cast_to=object, stream=True, content=_encoded(body), **how)
            async with reply:
                yield reply
        except openai.APIStatusError as error:
            raise complaints.for_status(error.response, self._shown_url, self._prefix, self._provider) from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise self._for_connection(error) from None
        except openai.APIError as error:
            raise complaints.for_error_object({"error": error.body}) from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise Transient(t("the reply was incomplete or not JSON")) from None

    async def _json_of(self, response: httpx2.Response) -> Any:
        data = await response.aread()
        if "html" in response.headers.get("content-type", "") or data.lstrip().startswith(b"<"):
            raise self.wrong_address(t("it sent an HTML page"))
        return json.loads(data)

    def _for_connection(self, error: BaseException) -> Exception:
        if not isinstance(cause := error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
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


def _is_whole(response: httpx2.Response) -> bool:
    """Not a stream. Some servers call a stream plain text."""
    return bool(re.search("json|html", response.headers.get("content-type", "")))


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
