"""Replies that are safe to send: JSON without keys, errors that name their cause, and files that cannot run."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from runtime.errors import NotFound, OverBudget, PlaygroundError, Refusal, ToolError, UsageError
from runtime.i18n import language, t
from runtime.secrets import redact
from runtime.terminal import screen
from runtime.text.strings import SENTENCE_END, one_line, well_formed
from runtime.workspace.folder import NoSuchFile, TooLarge
from web.turns import Busy, Stopping

_COMMAND = re.compile(r"`playground [^`]*`|(?<![\w-])--[a-z][a-z-]+")
_LAST_CLAUSE = re.compile(rf"[;；][^;；.。]{{0,80}}(?:{_COMMAND.pattern})[^;；.。)）]{{0,80}}")
_NEEDS_THE_SERVER = re.compile(r"`playground (setup|doctor)|rebuild")
_STATUSES: dict[type[Exception], int] = {
    NotFound: 404,
    NoSuchFile: 404,
    TooLarge: 413,
    Refusal: 403,
    Busy: 429,
    OverBudget: 429,
    Stopping: 503,
    UsageError: 400,
    ToolError: 400,
    PlaygroundError: 424,  # a model, an encoder or the disk
    OSError: 424,
}
speaks_openai = ContextVar("speaks_openai", default=False)  # the request is to /v1, whose errors have another form
_PICTURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}


class Problem(BaseModel):
    detail: str


ERRORS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "The cause, and the fix."}}


def as_json(value: object) -> str:
    return well_formed(redact(json.dumps(value, ensure_ascii=False, default=str)))


class SafeJson(JSONResponse):
    def render(self, content: object) -> bytes:
        return as_json(content).encode()


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, cause: object = None) -> Response:
    if not speaks_openai.get():
        return SafeJson({"detail": detail}, status, headers)
    status = {422: 400, 424: 502}.get(status, status)
    # Its clients would try again by themselves, and a run may have changed something.
    advice = {"X-Should-Retry": str("Retry-After" in (headers or ())).lower()}
    return SafeJson(as_openai_error(status, detail, cause), status, {**advice, **(headers or {})})


def as_openai_error(status: int, message: str, cause: object = None) -> dict[str, object]:
    kinds = {401: "authentication_error", 403: "permission_error", 424: "server_error", 429: "rate_limit_error"}
    code = "insufficient_quota" if isinstance(cause, OverBudget) else None
    kind = code or kinds.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": message, "type": kind, "param": getattr(cause, "field", None), "code": code}}


def status_of(error: BaseException) -> int:
    return next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)


def handle_errors(app: FastAPI) -> None:
    async def ours(request: Request, error: Exception) -> Response:
        status = status_of(error)
        detail = screen.file_problem(error) if isinstance(error, OSError) else str(error)
        detail = without_commands(detail) if request.url.path.startswith("/page/") else detail
        return problem(status, detail, {"Retry-After": "5"} if isinstance(error, Busy) else None, error)

    async def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if isinstance(error.body, bytes) or first["type"] == "json_invalid":
            return problem(422, t("Send a JSON object in UTF-8, with the header Content-Type: application/json."))
        field = ".".join(map(str, first["loc"][1:] or first["loc"]))
        is_readable = first["type"] == "value_error" or language() == "en"  # the library's own messages are English
        reason = first["msg"].removeprefix("Value error, ") if is_readable else t("it is missing, or is not allowed")
        return problem(422, f"{one_line(field, 80)}: {reason}")

    async def plain(_: Request, error: HTTPException) -> Response:
        unknown = error.detail in ("Not Found", "Method Not Allowed")
        advice = t("There is no such route, or it takes another method. /docs lists the routes.")
        return problem(error.status_code, advice if unknown else error.detail, error.headers)

    for kind in _STATUSES:
        app.exception_handler(kind)(ours)
    app.exception_handler(RequestValidationError)(invalid)
    app.exception_handler(HTTPException)(plain)


def inert_file(name: str, data: bytes) -> Response:
    """The name never decides the type, so HTML and SVG arrive as plain text, and as a download."""
    kind = next((kind for start, kind in _PICTURES.items() if data.startswith(start)), "application/octet-stream")
    with suppress(UnicodeError):
        kind = "text/plain" if "\0" not in data.decode() else kind
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return Response(data, media_type=kind, headers=headers)


def without_commands(message: str) -> str:
    """A terminal's message for a reader who has only a browser: the cause stays, and advice to use a command goes."""
    ends = [0, *(end.end() for end in SENTENCE_END.finditer(message)), len(message)]
    cause, *advice = (message[start:end] for start, end in pairwise(ends))
    cause, *advice = (_LAST_CLAUSE.sub("", sentence) for sentence in (cause, *advice))
    kept = [sentence for sentence in advice if not _COMMAND.search(sentence)]
    if any(_NEEDS_THE_SERVER.search(sentence) for sentence in advice if sentence not in kept):
        kept.append(t("The person who runs this server can mend that."))
    return "".join([cause, *kept]).strip()
