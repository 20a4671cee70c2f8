"""An OpenAI-compatible server, through the openai SDK. Turns every failure into one that the client understands."""

import asyncio
import json
import re
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, cast
from urllib.parse import urlencode, urlsplit

import httpx2
import openai
from pydantic_core import to_json

from llm.backends.base import Backend, Refused, Transient
from runtime.context import RunContext
from runtime.errors import ModelError, UsageError, describe
from runtime.events import Json
from runtime.i18n import t
from runtime.network import client_options, is_loopback, public_form
from runtime.secrets import redact
from runtime.text.strings import one_line, well_formed
from runtime.threads import is_background

_CONNECT_SECONDS = 10
_PROBE_SECONDS = 3
_MAX_REPLY_BYTES = 50_000_000
_closers: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly


class Endpoint:
    """One base URL and its key. `prefix` starts the names of its settings, for error messages."""

    def __init__(self, base_url: str, api_key: str | None, prefix: str = "LLM") -> None:
        self.base_url, self._api_key, self._prefix = base_url, api_key, prefix
        self._shown_url = public_form(base_url)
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
        try:
            http_client = openai.DefaultAsyncHttpxClient(**client_options(self.base_url))
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise UsageError(
                t("The proxy cannot be used ({reason}). Check HTTPS_PROXY and ALL_PROXY.", reason=describe(error))
            ) from None
        client = openai.AsyncOpenAI(
            base_url=self.base_url,
            api_key=self._api_key or "none",  # the SDK refuses an empty key
            max_retries=0,  # retries happen where they can be shown
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=http_client,
        )
        if urlsplit(self.base_url).hostname != "api.openai.com":
            # The SDK fills these from OPENAI_* variables, which were not set for this server.
            client.organization = client.project = None
            client._custom_headers = {}
        return client

    async def _close_with_loop(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.create_future()
        except asyncio.CancelledError:
            await self._clients.pop(loop).close()

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            raise self._for_status(error) from None
        except (openai.APIConnectionError, httpx2.TransportError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            raise self._for_connection(cause or error) from None
        except openai.APIError as error:  # an error object in the middle of a stream
            raise for_error_object(error.message) from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            raise Transient(t("the reply was incomplete or not JSON")) from None

    def _for_connection(self, cause: BaseException) -> Exception:
        if not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Transient(t("the connection broke before the reply was complete"))
        problem = t(
            "Cannot connect to {url} ({reason}). Check that the server is running, the network, and {prefix}_BASE_URL.",
            url=self._shown_url,
            reason=describe(cause),
            prefix=self._prefix,
        )
        return ModelError(problem) if is_loopback(self.base_url) else Transient(problem.rstrip(".。"))

    def _for_status(self, error: openai.APIStatusError) -> Exception:
        status, complaint = error.status_code, _error_text(error.body if error.body else error.message)
        values = {"status": status, "complaint": complaint, "prefix": self._prefix, "url": self._shown_url}
        if status == 402 or "insufficient_quota" in str(error.body):
            return ModelError(t("The account has no credit left (HTTP {status}: {complaint}). Top it up.", **values))
        if status in (401, 403):
            return ModelError(
                t("{url} refused the API key (HTTP {status}: {complaint}). Check {prefix}_API_KEY.", **values)
            )
        names_the_model = re.search(r"\bmodel\b" if status == 404 else r"^model \S+ not found", complaint, re.I)
        if names_the_model and "tool" not in complaint:
            return ModelError(
                t(
                    "The server has no such model ({complaint}). Check {prefix}_MODEL; with Ollama, pull it first.",
                    **values,
                )
            )
        if status in (404, 405) and "tool" not in complaint:
            return self.wrong_address(f"HTTP {status}")
        if status in (408, 409, 429) or (status >= 500 and not _BAD_REQUEST_IN_DISGUISE.search(complaint)):
            return Transient(f"HTTP {status}: {complaint}", _retry_after(error.response.headers))
        return Refused(f"HTTP {status}: {complaint}")

    def wrong_address(self, sign: str) -> ModelError:
        values = {"url": self._shown_url, "sign": sign, "prefix": self._prefix}
        if re.search(r"/v\d+\w*(/|$)", urlsplit(self.base_url).path):
            return ModelError(t("{url} is not an OpenAI-compatible API ({sign}). Check {prefix}_BASE_URL.", **values))
        return ModelError(
            t("{url} is not an OpenAI-compatible API ({sign}). Is /v1 missing from {prefix}_BASE_URL?", **values)
        )

    async def at_root(self, path: str, body: Json | None = None) -> Any:
        """One of llama.cpp's own routes, which lie beside /v1. With no `body` it is only read, which must be quick."""
        url = self.base_url.removesuffix("/v1") + path
        with self.failures():
            if body is None:
                response = await self.open().get(url, cast_to=httpx2.Response, options={"timeout": _PROBE_SECONDS})
            else:
                response = await self.open().post(url, content=_encoded(body), cast_to=httpx2.Response)
            return await self.json_of(response)

    async def json_of(self, response: httpx2.Response) -> Any:
        """The body of a reply that is not a stream."""
        data = bytearray()
        async for part in response.aiter_bytes():
            data += part
            if len(data) > _MAX_REPLY_BYTES:
                raise self.wrong_address("> 50 MB")
        if "html" in response.headers.get("content-type", "") or data.lstrip().startswith(b"<"):
            raise self.wrong_address(t("it sent an HTML page"))
        return json.loads(data)


# llama.cpp and Ollama report these with status 500, though no retry can help.
_BAD_REQUEST_IN_DISGUISE = re.compile(r"--jinja|context (size|length|window)|image input|multimodal", re.IGNORECASE)


class RemoteBackend(Backend):
    def __init__(self, endpoint: Endpoint, *, may_be_llama_cpp: bool = False) -> None:
        self._endpoint, self._may_be_llama_cpp = endpoint, may_be_llama_cpp
        self._first_model: str | None = None

    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        self._endpoint.open()  # here, so that the first call is not timed with it
        if model:
            return model
        if self._first_model is None:
            names = [name for name in await self.models() if not re.search("embed|rerank|bge", name.lower())]
            if not names:
                raise UsageError(t("The server lists no chat model. Set LLM_MODEL; with Ollama, pull it first."))
            self._first_model = names[0]
            ctx.notice("LLM_MODEL is not set, so the server's first model is used: {model}.", model=names[0])
        return self._first_model

    async def models(self) -> list[str]:
        endpoint = self._endpoint
        try:
            with endpoint.failures():
                response = await endpoint.open().get("/models", cast_to=httpx2.Response, options={"timeout": 15})
                listing = await endpoint.json_of(response)
            return [str(entry["id"]) for entry in listing.get("data") or ()]
        except (Transient, Refused, AttributeError, LookupError, TypeError) as error:
            raise ModelError(t("Cannot list the server's models ({reason}). Set LLM_MODEL.", reason=error)) from None

    async def template_shows_tools(self, model: str) -> bool | None:
        """Only llama.cpp reports this. It takes `tools` without complaint even when its template drops them."""
        if self._may_be_llama_cpp:
            with suppress(ModelError, Transient, Refused, LookupError, TypeError):
                can = (await self._endpoint.at_root(f"/props?{urlencode({'model': model})}"))["chat_template_caps"]
                return bool(can["supports_tools"] and can["supports_tool_calls"])
        return None

    async def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        # `post` sends the body as it is. The typed `chat.completions` API would walk every message on every step.
        endpoint = self._endpoint
        with endpoint.failures():
            chunks = await endpoint.open().post(
                "/chat/completions",
                content=_encoded(body),
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            async with chunks:
                content_type = chunks.response.headers.get("content-type", "")
                if "json" in content_type or "html" in content_type:
                    yield _as_chunk(await endpoint.json_of(chunks.response))
                    return
                async for chunk in chunks:
                    if isinstance(chunk, dict):
                        yield chunk


def _encoded(body: Json) -> bytes:
    """Every step sends the whole conversation again, so the faster encoder is worth having."""
    try:
        return to_json(body)
    except ValueError:  # half of a surrogate pair
        return well_formed(json.dumps(body, ensure_ascii=False)).encode()


def _as_chunk(reply: object) -> Json:
    """Some servers ignore `stream`, and send the whole reply at once."""
    if not isinstance(reply, dict) or reply.get("error"):
        raise for_error_object(_error_text(reply))
    choices = [
        {"delta": choice.get("message"), "finish_reason": choice.get("finish_reason") or "stop"}
        for choice in reply.get("choices") or ()
        if isinstance(choice, dict)
    ]
    return cast(Json, reply) | {"choices": choices}


def for_error_object(complaint: str) -> Exception:
    complaint = one_line(redact(complaint), 300)
    refused = re.search(r"context|invalid|not support|unsupported", complaint, re.IGNORECASE)
    return Refused(complaint) if refused else Transient(complaint)


def _error_text(body: object) -> str:
    """Providers wrap the message in objects and lists of their own."""
    while True:
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and (key := next((k for k in ("error", "message", "detail") if body.get(k)), None)):
            body = body[key]
        else:
            return one_line(redact(str(body)), 300)


def _retry_after(headers: httpx2.Headers) -> float | None:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
