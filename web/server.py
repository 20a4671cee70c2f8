"""Listening: the checks before the port is opened, and an orderly stop."""

import ipaddress
import os
import socket
from contextlib import closing

import uvicorn
from fastapi import FastAPI
from sse_starlette.sse import AppStatus

from course.classroom.accounts import has_accounts
from llm.llm_client import get_llm_client
from runtime import status
from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.terminal import screen
from runtime.threads import run_blocking
from tools.builtin.sandbox.selection import described
from tools.tool_manager import get_tool_manager
from web import warm_up
from web.app import create_app
from web.exchange import SERVED

_SHORTEST_GOOD_TOKEN = 16


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        config = uvicorn.Config(
            app,
            access_log=False,  # it would hold the names of users' sessions and files
            log_level="error",
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        AppStatus.should_exit = False  # the menu can start a server again after Ctrl-C
        self._turns, self._line = app.state.turns, app.state.line

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        if self._line:
            self._line.resume()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._turns.stop()  # first, so that each client is told and each run file gets its end
        await super().shutdown(sockets)


def serve(host: str, port: int, tools: list[str] | None = None) -> None:
    settings = get_settings()
    family, address = _address_of(host, port)
    _check_token(exposed=not ipaddress.ip_address(address).is_loopback)
    get_llm_client().check_settings()
    described(settings)  # it raises if the sandbox cannot run
    if tools:
        run_blocking(get_tool_manager().select(RunContext(), tools))  # a wrong name fails now
    SERVED["tools"], app = tools, create_app()
    warm_up.import_everything()
    warm_up.prepare_searching()
    with closing(_listen(family, address, port)) as listener:
        shown = f"[{address}]" if ":" in address else address
        screen.say(t("Serving at {url} - Ctrl-C stops it.", url=f"http://{shown}:{listener.getsockname()[1]}/"))
        quiet = status.in_background.set(True)  # two requests cannot both animate a progress bar
        try:
            Server(app).run([listener])
        finally:
            status.in_background.reset(quiet)


def _check_token(*, exposed: bool) -> None:
    settings = get_settings()
    if has_accounts() and not (exposed or settings.playground_api_token):
        screen.warn(t("There are accounts, so everyone needs a token. Set PLAYGROUND_API_TOKEN to sign in yourself."))
    if not (exposed or settings.line_channel_secret or settings.line_channel_access_token):
        return
    if not (token := settings.playground_api_token):
        raise UsageError(
            t(
                "Other computers could reach this server, by its address or through LINE's tunnel. "
                "Set PLAYGROUND_API_TOKEN to a long random text, such as the output of: {command}",
                command='python -c "import secrets; print(secrets.token_urlsafe())"',
            )
        )
    if len(token.get_secret_value()) < _SHORTEST_GOOD_TOKEN:
        screen.warn(t("PLAYGROUND_API_TOKEN is short enough to be guessed. Choose a longer one."))


def _address_of(host: str, port: int) -> tuple[socket.AddressFamily, str]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UsageError(t("{host} is not an address. Give --host one such as 127.0.0.1.", host=repr(host))) from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, str(address[0])


def _listen(family: socket.AddressFamily, address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise UsageError(
            t(
                "Cannot listen on {place} ({reason}). Choose another --port or --host.",
                place=f"{address}:{port}",
                reason=os.strerror(error.errno or 0),
            )
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small events would be held back
    return listener
