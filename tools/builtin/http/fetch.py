"""One HTTP request under a `HostGuard`, with its redirects, and a bound on what is read."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2

from runtime.errors import ToolError, describe
from runtime.events import Json
from runtime.network import client_options
from tools.builtin.http.host_guard import HostGuard

MAX_REDIRECTS = 5
_OUR_HEADERS = {"User-Agent": "agent-playground", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Request:
    url: httpx2.URL
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: str | Json | list[Any] | None = None


def parsed(url: str) -> httpx2.URL:
    try:
        return httpx2.URL(url.strip())
    except (httpx2.InvalidURL, UnicodeError):
        raise ToolError("That is not a valid address. Write it whole, starting with https://.") from None


async def download(url: str, guard: HostGuard, most_bytes: int) -> bytes:
    response, data = await fetch(Request(parsed(url)), guard, most_bytes)
    if response.is_error or len(data) > most_bytes:
        raise ToolError(f"The download failed (HTTP {response.status_code}), or is over {most_bytes // 10**6} MB.")
    return data


async def fetch(request: Request, guard: HostGuard, most_bytes: int) -> tuple[httpx2.Response, bytes]:
    """The last response, and its body up to one byte past `most_bytes`."""
    try:
        for _ in range(MAX_REDIRECTS + 1):
            response, data = await _send(request, await guard.addresses(request.url) or [None], most_bytes)
            if not response.has_redirect_location:
                return response, data
            request = _redirected(request, response)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, zlib.error) as error:
        raise ToolError(f"The request to {request.url.host} failed ({describe(error)}).") from None
    raise ToolError(f"The address redirects more than {MAX_REDIRECTS} times.")


async def _send(request: Request, addresses: Sequence[str | None], most_bytes: int) -> tuple[httpx2.Response, bytes]:
    for address in addresses[:-1]:
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return await _send_to(request, address, most_bytes)
    return await _send_to(request, addresses[-1], most_bytes)


async def _send_to(request: Request, address: str | None, most_bytes: int) -> tuple[httpx2.Response, bytes]:
    url, body = request.url, request.body
    headers = httpx2.Headers(request.headers)
    headers.update(_OUR_HEADERS | {"Host": url.netloc.decode()})
    options: Json = {"content": body} if isinstance(body, str) else {"json": body}
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        headers.setdefault("Content-Type", "application/json")
    if address:
        options["extensions"] = {"sni_hostname": url.raw_host.decode()}  # the certificate must still fit the name
        url = url.copy_with(host=address)
    proxy = {"trust_env": False} if address else client_options(str(url))  # a proxy would look the name up again
    async with (
        httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=8), **proxy) as client,
        client.stream(request.method, url, headers=headers, **options) as response,
    ):
        return response, b"" if response.has_redirect_location else await _start_of(response, most_bytes)


async def _start_of(response: httpx2.Response, most_bytes: int) -> bytes:
    """It is unpacked here, since a small download can unpack to any size."""
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker, data = zlib.decompressobj(32 + zlib.MAX_WBITS), bytearray()
    async for part in response.aiter_raw():
        data += unpacker.decompress(part, most_bytes + 1 - len(data)) if packed else part
        if len(data) > most_bytes or unpacker.eof:
            break
    return bytes(data[: most_bytes + 1])


def _redirected(request: Request, response: httpx2.Response) -> Request:
    target = request.url.join(response.headers["location"])
    if request.method != "GET" and response.status_code in (307, 308):
        raise ToolError(f"The server wants this {request.method} sent to {target}. That would be a new request.")
    same_site = (target.scheme, target.netloc) == (request.url.scheme, request.url.netloc)
    return Request(target, "GET", request.headers if same_site else {})
