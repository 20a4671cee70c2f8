"""What every request passes first: who may ask, how much they may send, and in which language they are answered."""

import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from course.classroom.accounts import account_with, has_accounts
from runtime.errors import located
from runtime.i18n import language_of, readers_language, t
from runtime.sources import environment
from runtime.sources.person import Person
from runtime.terminal import screen
from runtime.threads import in_thread
from runtime.workspace.folder import MAX_UPLOAD_BYTES, too_large_to_upload
from web.classroom.visitors import Visitors
from web.replies import problem, speaks_openai

MAX_BODY_BYTES = 1_000_000
_FORM_WRAPPING_BYTES = 10_000
_OPEN_PATHS = re.compile(r"/|/callback|/favicon\.ico|/static/[\w.-]+")
_UPLOAD_PATHS = re.compile(r"/agent/sessions/[^/]+/files|/page/(knowledge|evaluate)/upload|/class/hand-ins/[^/]+")
_OWNERS_PATHS = re.compile("/page/teacher|/broadcast")
_THIS_COMPUTER = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Gate:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token, self._visitors = app, token, Visitors()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, replying = Request(scope), False
        readers_language.set(_language_for(request))
        speaks_openai.set(scope["path"].startswith("/v1/"))

        async def send_with_headers(message: Message) -> None:
            nonlocal replying
            if message["type"] == "http.response.start":
                replying = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            with self._visitors.working_for(await self._admitted(request)):
                await self._app(scope, _bounded(request, receive), send_with_headers)
        except HTTPException as refusal:
            await problem(refusal.status_code, refusal.detail, refusal.headers)(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:  # a bug. It is shown here, where keys are hidden, and not by the server's log
            screen.show_error(located(error))
            if not replying:
                await problem(500, t("The server failed. Its terminal says why."))(scope, receive, send_with_headers)

    async def _admitted(self, request: Request) -> Person | None:
        """The account that asks, or None for the owner."""
        headers, path = request.headers, request.scope["path"]
        # A website can point a name of its own at 127.0.0.1, and a tunnel makes everyone look local.
        forwarded = {"forwarded", "x-forwarded-for", "x-forwarded-host"}.intersection(headers)
        if not self._token and (forwarded or not _THIS_COMPUTER.fullmatch(headers.get("host", ""))):
            raise HTTPException(403, t("Open this server as localhost, or start it with PLAYGROUND_API_TOKEN."))
        if _OPEN_PATHS.fullmatch(path):
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        who = await in_thread(lambda: self._holder_of(given.strip() if scheme.lower() == "bearer" else ""))
        if _is_from_another_site(request):
            raise HTTPException(403, t("Another website cannot use this server. Open its own page."))
        if who and _OWNERS_PATHS.match(path):
            raise HTTPException(403, t("Only the owner of this server may do that."))
        return who

    def _holder_of(self, token: str) -> Person | None:
        """Once there are accounts, nobody is the owner without the owner's token."""
        if self._token and hmac.compare_digest(token.encode(), self._token.encode()):
            return None
        if account := account_with(token):
            return account.as_person()
        if self._token or has_accounts():
            advice = t(
                "Send your token in the header Authorization: Bearer TOKEN. The owner's is PLAYGROUND_API_TOKEN."
            )
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        return None


def _is_from_another_site(request: Request) -> bool:
    """Browsers set these two headers themselves. Other programs send neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != request.headers.get("host", "").lower()


def _bounded(request: Request, receive: Receive) -> Receive:
    """Refuses a body at once if its length is declared, and otherwise as soon as it has grown too long."""
    if _UPLOAD_PATHS.fullmatch(request.scope["path"]):
        room, advice = MAX_UPLOAD_BYTES + _FORM_WRAPPING_BYTES, str(too_large_to_upload())
    else:
        room = MAX_BODY_BYTES
        advice = t("A request can be at most {limit} MB. Upload a long text as a file.", limit=room // 10**6)
    if int(request.headers.get("content-length", 0)) > room:
        raise HTTPException(413, advice)

    async def receive_within_limit() -> Message:
        nonlocal room
        message = await receive()
        if (room := room - len(message.get("body", b""))) < 0:
            raise HTTPException(413, advice)
        return message

    return receive_within_limit


def _language_for(request: Request) -> str | None:
    """The choice made on the page, else the setting, else the browser's."""
    accepted = re.findall(r"(?:^|,)\s*([\w-]+)", request.headers.get("accept-language", ""))
    wishes = [request.cookies.get("playground-language", ""), environment.lookup("PLAYGROUND_LANG") or "", *accepted]
    return next(filter(None, map(language_of, wishes)), None)
