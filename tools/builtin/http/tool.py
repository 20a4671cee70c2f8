"""`http_request`: the hosts that HTTP_ALLOWED_HOSTS lists, as a tool."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import httpx2
from pydantic import BeforeValidator

from runtime.context import RunContext
from runtime.errors import Refusal, ToolError
from runtime.events import Json
from runtime.text.decoding import decode
from runtime.threads import in_thread
from tools.builtin.http.fetch import Request, fetch, parsed
from tools.builtin.http.host_guard import ANY_PUBLIC, HostGuard, Resolve, resolve_name
from tools.tool import FunctionTool

SECONDS = 30
MAX_BYTES = 2_000_000

Method = Annotated[Literal["GET", "POST", "PUT", "DELETE"], BeforeValidator(lambda method: str(method).upper())]

# These would send the request to another host, or as another method, than the one that was checked.
_RESERVED_HEADERS = re.compile(r"host|content-length|transfer-encoding|upgrade|proxy-.*|x-(http-)?method.*", re.I)
_TEXT_TYPES = re.compile(r"^text/|json|xml|javascript|yaml|urlencoded|^$")


class HttpTool(FunctionTool):
    timeout, sends = SECONDS, True

    def __init__(self, hosts: Sequence[str], *, resolve: Resolve = resolve_name) -> None:
        super().__init__(self.http_request)
        self._guard = HostGuard(hosts, resolve)

    def describe(self, ctx: RunContext) -> str:
        hosts = ["any public one" if host == ANY_PUBLIC else host for host in self._guard.patterns]
        return f"{self.description} Hosts: {', '.join(hosts)}."

    async def change_made_by(self, arguments: Json, ctx: RunContext) -> str | None:
        if arguments["method"] == "GET":
            return None
        await self._guard.addresses(parsed(arguments["url"]))  # nobody is asked about what cannot be sent
        return ""

    async def http_request(
        self,
        url: str,
        method: Method = "GET",
        headers: dict[str, str] | None = None,
        body: str | Json | list[Any] | None = None,
    ) -> str:
        """Fetch a web page, or call a web API."""
        if reserved := [name for name in headers or () if _RESERVED_HEADERS.fullmatch(name.strip())]:
            raise Refusal(f"The header {reserved[0]} cannot be set. Leave it out.")
        request = Request(parsed(url), method, headers or {}, None if method == "GET" else body)
        response, data = await fetch(request, self._guard, MAX_BYTES)
        return await in_thread(lambda: _report(response, data))


def _report(response: httpx2.Response, data: bytes) -> str:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    text = _as_text(data[:MAX_BYTES], kind, response.charset_encoding)
    if len(data) > MAX_BYTES:
        text += f"\n[Only the first {MAX_BYTES // 10**6} MB were read.]"
    if response.is_error:
        raise ToolError(f"HTTP {response.status_code}\n{text}".strip())
    return text if response.status_code == 200 and text else f"HTTP {response.status_code}\n{text}".strip()


def _as_text(data: bytes, kind: str, charset: str | None) -> str:
    from rag.document_preprocess.document_parser import whole_page
    from rag.document_preprocess.pages import Unreadable

    if not _TEXT_TYPES.search(kind) or "openxml" in kind:
        return f"[content of type {kind}, not shown]"
    text = decode(data, charset)
    if "html" in kind:
        try:
            return whole_page(text)
        except Unreadable:
            return "[a page with no readable text]"
    return text.strip()
