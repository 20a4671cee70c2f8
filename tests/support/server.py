"""The real server, in a thread of this process, on a free loopback port."""

import json
import socket
import threading
import time
from contextlib import contextmanager

import httpx2

from web.app import create_app
from web.server import Server


@contextmanager
def serving(app=None):
    server = Server(app or create_app())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join(20)


def events_of(text):
    """Each server-sent event's data. Its name must be its type."""
    blocks = [dict(line.split(": ", 1) for line in block.splitlines()) for block in text.split("\n\n") if block]
    events = [(block["event"], json.loads(block["data"])) for block in blocks if "data" in block]
    assert all(name == data["type"] for name, data in events)
    return [data for _, data in events]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value
