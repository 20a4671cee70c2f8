"""Talking to LINE, through its SDK. That blocks, so each call runs in a thread."""

import asyncio
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.request import getproxies, proxy_bypass

from linebot.v3 import messaging
from urllib3.exceptions import HTTPError

from runtime.errors import PlaygroundError, describe
from runtime.i18n import t
from runtime.network import is_loopback
from runtime.secrets import redact
from runtime.text.strings import one_line, well_formed
from runtime.threads import in_thread
from web.line.text import split

MESSAGES_A_REQUEST = 5
SECONDS = 20
WAITS = (0.5, 2.0)  # between the attempts at a push or a broadcast
_NAME_KEPT_SECONDS = 600


class LineError(PlaygroundError):
    def __init__(self, reason: str, status: int = 0) -> None:
        super().__init__(
            t(
                "LINE did not take the request ({reason}). Check LINE_CHANNEL_ACCESS_TOKEN, the quota and the network.",
                reason=one_line(redact(reason), 200),
            )
        )
        self.status = status  # 0 if there was no reply


class LineClient:
    def __init__(self, access_token: str, base_url: str | None) -> None:
        configuration = messaging.Configuration(access_token=access_token, host=base_url)  # None: LINE's two own hosts
        configuration.retries = 0
        if not is_loopback(base_url or "") and not proxy_bypass("api.line.me"):
            configuration.proxy = getproxies().get("https")
        client = messaging.ApiClient(configuration)
        self._api, self._files = messaging.MessagingApi(client), messaging.MessagingApiBlob(client)
        self._name, self._name_expires = "", 0.0

    async def answer(self, chat_id: str, reply_token: str | None, text: str) -> None:
        """A reply is free, but its token works once, and only for a minute. A push uses the account's quota."""
        batches = _batches(text)
        if reply_token and batches:
            with suppress(LineError):
                reply = messaging.ReplyMessageRequest(reply_token=reply_token, messages=batches[0])
                await _call(self._api.reply_message, reply)
                batches.pop(0)
        for messages in batches:
            await _exactly_once(self._api.push_message, messaging.PushMessageRequest(to=chat_id, messages=messages))

    async def broadcast(self, text: str) -> None:
        for messages in _batches(text):
            await _exactly_once(self._api.broadcast, messaging.BroadcastRequest(messages=messages))

    async def content(self, message_id: str) -> bytes:
        return bytes(await _call(self._files.get_message_content, message_id))

    async def display_name(self) -> str:
        """Empty for a minute if LINE does not tell."""
        if time.monotonic() > self._name_expires:
            kept = 60
            with suppress(LineError, AttributeError):
                self._name, kept = (await _call(self._api.get_bot_info)).display_name, _NAME_KEPT_SECONDS
            self._name_expires = time.monotonic() + kept
        return self._name


def _batches(text: str) -> list[list[Any]]:
    messages = [messaging.TextMessage(text=piece) for piece in split(well_formed(redact(text)))]
    return [messages[first : first + MESSAGES_A_REQUEST] for first in range(0, len(messages), MESSAGES_A_REQUEST)]


async def _exactly_once(send: Callable[..., Any], request: object) -> None:
    """Every attempt has the same key, so LINE answers 409 to one that it has already accepted."""
    key = str(uuid.uuid4())
    for wait in (*WAITS, None):
        try:
            await _call(send, request, x_line_retry_key=key)
        except LineError as error:
            if error.status == 409:
                return
            if wait is None or 400 <= error.status < 500:
                raise
            await asyncio.sleep(wait)
        else:
            return


async def _call(function: Callable[..., Any], *arguments: object, **options: object) -> Any:
    try:
        return await in_thread(lambda: function(*arguments, **options, _request_timeout=SECONDS))
    except messaging.ApiException as error:
        raise LineError(f"HTTP {error.status}: {error.body or error.reason}", error.status or 0) from None
    except HTTPError as error:
        raise LineError(describe(error)) from None
    except ValueError:  # the request was accepted, but the SDK cannot read the reply
        return None
