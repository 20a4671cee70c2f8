"""A stand-in for LINE: it signs webhooks, and is as strict about messages as the real service says it is."""

import base64
import hmac
import itertools
import json

from tests.support.loopback import Http, Loopback

SECRET, ACCESS_TOKEN, BOT_ID = "line-secret-0123", "line-access-0123", "Ubot"
PICTURE = b"\xff\xd8\xff\xe0 a picture"
_numbers = itertools.count(1)


def event(text=None, *, user="Ualice", group=None, mentions=(), **message):
    number = next(_numbers)
    content = {"type": "text", "text": text} if text is not None else {}
    content |= {"mention": {"mentionees": list(mentions)}} if mentions else {}
    return {
        "type": "message",
        "mode": "active",
        "timestamp": number,
        "webhookEventId": f"event{number}",
        "deliveryContext": {"isRedelivery": False},
        "replyToken": f"token{number}",
        "source": {"type": "group", "groupId": group, "userId": user} if group else {"type": "user", "userId": user},
        "message": {"id": str(number), "quoteToken": "quote", **content, **message},
    }


def signed(*events, body=None):
    body = body or json.dumps({"destination": BOT_ID, "events": events}, ensure_ascii=False).encode()
    signature = base64.b64encode(hmac.digest(SECRET.encode(), body, "sha256")).decode()
    return {"content": body, "headers": {"X-Line-Signature": signature, "Content-Type": "application/json"}}


class Line(Loopback):
    def __init__(self, port=0):
        super().__init__(self._reply, port)
        self.sent = []  # (reply, push or broadcast; the request's body)
        self.expired = False
        self.loses_replies = 0  # a push or broadcast is accepted, but answered with an error
        self._used = set()

    def settings(self):
        return {"LINE_BASE_URL": self.url, "LINE_CHANNEL_SECRET": SECRET, "LINE_CHANNEL_ACCESS_TOKEN": ACCESS_TOKEN}

    @property
    def texts(self):
        return [message["text"] for _, body in self.sent for message in body["messages"]]

    def _reply(self, seen):
        if seen.headers.get("authorization") != f"Bearer {ACCESS_TOKEN}":
            return Http({"message": "Authentication failed"}, 401)
        if seen.path == "/v2/bot/info":
            return {
                "userId": BOT_ID,
                "basicId": "@b",
                "displayName": "小助手",
                "chatMode": "bot",
                "markAsReadMode": "auto",
            }
        if seen.path.endswith("/content"):
            return Http(PICTURE, content_type="image/jpeg")
        kind, key = seen.path.rpartition("/")[2], seen.headers.get("x-line-retry-key")
        sizes = [len(message["text"].encode("utf-16-le")) // 2 for message in seen.body["messages"]]
        once = seen.body["replyToken"] if kind == "reply" else key
        if not 1 <= len(sizes) <= 5 or not 0 < min(sizes) <= max(sizes) <= 5000 or (kind == "reply") == bool(key):
            return Http({"message": "The request body has errors"}, 400)
        if kind == "reply" and (self.expired or once in self._used):
            return Http({"message": "Invalid reply token"}, 400)
        if once in self._used:
            return Http({"message": "The retry key is already accepted"}, 409)
        self._used.add(once)
        self.sent.append((kind, seen.body))
        if kind != "reply" and self.loses_replies:
            self.loses_replies -= 1
            return Http({"message": "Internal error"}, 500)
        return {} if kind == "broadcast" else {"sentMessages": [{"id": "1"}]}
