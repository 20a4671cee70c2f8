"""A scripted chat server for benchmarks, and an environment in which the playground talks to nothing else."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from runtime.events import Json
from runtime.settings import Settings

_USAGE = {"prompt_tokens": 100_000, "completion_tokens": 10, "total_tokens": 100_010}
_ENVELOPE = {"id": "scripted", "created": 0, "model": "scripted"}


class LoopbackModel(ThreadingHTTPServer):
    """`reply` turns a request's body into the assistant's message."""

    request_queue_size = 256

    def __init__(self, reply: Callable[[Json], Json], latency: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.latency = reply, latency
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls: list[tuple[float, float]] = []  # when each request had arrived, and when its reply was ready
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError, json.JSONDecodeError):  # the client has been killed
            super().handle()

    def do_GET(self) -> None:
        """The playground asks an unknown server whether it is llama.cpp."""
        self.wfile.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers["Content-Length"]))
        arrived, body = time.perf_counter(), json.loads(data)
        message = {"role": "assistant", **self.server.reply(body)}
        kind, text = (
            ("text/event-stream", _streamed(message)) if body.get("stream") else ("application/json", _whole(message))
        )
        time.sleep(self.server.latency)
        self.server.calls.append((arrived, time.perf_counter()))
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}\r\n\r\n"
        self.wfile.write((head + text).encode())


def _finish_reason(message: Json) -> str:
    return "tool_calls" if message.get("tool_calls") else "stop"


def _whole(message: Json) -> str:
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(message)}
    return json.dumps({**_ENVELOPE, "object": "chat.completion", "choices": [choice], "usage": _USAGE})


def _streamed(message: Json) -> str:
    """A chunk for each word and each tool call."""
    first, *rest = (message.get("content") or "").split(" ")
    deltas: list[Json] = [{"role": "assistant", "content": first}, *({"content": f" {word}"} for word in rest)]
    deltas += [{"tool_calls": [{"index": index, **call}]} for index, call in enumerate(message.get("tool_calls", ()))]
    chunks: list[Json] = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": _finish_reason(message)}]})
    chunks.append({"choices": [], "usage": _USAGE})
    lines = [json.dumps({**_ENVELOPE, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    return "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])


def clean_environment(home: str, url: str) -> dict[str, str]:
    """Python may write bytecode in it. Otherwise whoever has none yet would compile all its source at every start."""
    left_out = {*Settings.model_fields, "pythondontwritebytecode"}
    inherited = {name: value for name, value in os.environ.items() if name.lower() not in left_out}
    services = dict.fromkeys(("WIKIPEDIA_BASE_URL", "WEATHER_BASE_URL", "GEOCODING_BASE_URL", "TAVILY_BASE_URL"), url)
    ours = {"PLAYGROUND_HOME": home, "PLAYGROUND_LANG": "en", "LLM_BASE_URL": f"{url}/v1", "LLM_MODEL": "scripted"}
    return inherited | services | ours
