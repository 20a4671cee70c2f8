"""A loopback HTTP server whose replies come from a function."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


@dataclass
class Http:
    """`body` is JSON, or text, or an iterator of pieces to send one by one."""

    body: object
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)
    delay: float = 0


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def _serve(self):
        data = self.rfile.read(size := int(self.headers.get("Content-Length") or 0))
        if len(data) < size:  # the client was killed
            return
        url = urlsplit(self.path)
        is_json = data and "json" in self.headers.get("Content-Type", "")
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, url.path, dict(parse_qsl(url.query)), headers, json.loads(data) if is_json else data)
        self.server.seen.append(seen)
        reply = self.server.respond(seen)
        reply = reply if isinstance(reply, Http) else Http(reply)
        time.sleep(reply.delay)
        body = json.dumps(reply.body) if isinstance(reply.body, dict | list) else reply.body
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Type": reply.content_type, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body] if isinstance(body, str | bytes) else body:
                self.wfile.write(piece if isinstance(piece, bytes) else piece.encode())

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, respond, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond, self.seen = respond, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
