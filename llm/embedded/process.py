"""Starting the worker process, and talking to it from any event loop."""

import asyncio
import atexit
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from pathlib import Path

import psutil

from llm.backend import Refused
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t
from runtime.text import one_line
from runtime.threads import stop_if_abandoned

_READY = 0  # the id under which the worker says that it has loaded
_SHARE_FOR_THE_CACHE = 0.25  # of the computer's memory
_LEAST_FREE_BYTES = 1_000_000_000
_LEAST_JOBS = 4  # on a computer that is always short of memory, a reload at every call would not help


class Worker:
    def __init__(self, *arguments: str | Path) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (as long-lived as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py"), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"RUST_LOG": "error", "HF_HUB_OFFLINE": "1"},
            # Ctrl-C is meant for the run, and should not cost a reload of the model.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        atexit.register(self.stop)
        self._ids = itertools.count(_READY + 1)
        self._inboxes: dict[int, Callable[[Json], object]] = {}
        self._settled = threading.Event()  # it has loaded, or ended
        self._writing = threading.Lock()
        self._first_size = 0
        self.ended = self.is_bloated = False
        threading.Thread(target=self._read, daemon=True).start()

    def stop(self) -> None:
        self._process.kill()

    def retire(self) -> None:
        """Block until its jobs are done and its memory is free."""
        while self._inboxes and not self.ended:
            stop_if_abandoned()
            time.sleep(0.1)
        self.stop()
        self._process.wait()

    def wait(self) -> None:
        """Block until the worker is ready to serve, or has finished its one job."""
        try:
            while not self._settled.wait(0.1):
                stop_if_abandoned()
        except BaseException:
            self.stop()
            raise
        if self.ended and self._process.returncode != 0:
            raise self._crash()

    async def stream(self, body: Json, *, background: bool = False) -> AsyncGenerator[Json]:
        job, loop = next(self._ids), asyncio.get_running_loop()
        inbox: asyncio.Queue[Json] = asyncio.Queue()
        self._inboxes[job] = lambda line: loop.call_soon_threadsafe(inbox.put_nowait, line)
        try:
            self._write({"id": job, "body": body, "background": background})
            line: Json = {}
            while not self.ended and "chunk" in (line := await inbox.get()):
                yield line["chunk"]
            if "error" in line:
                raise Refused(one_line(line["error"], 300))
            if "done" not in line:
                raise self._crash()
        finally:
            del self._inboxes[job]
            self._write({"id": job, "cancel": True})
            self._weigh(jobs=job)

    def _weigh(self, jobs: int) -> None:
        """On a CPU the runtime never empties its prompt cache, which grows by some 200 MB a call until it is killed."""
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)  # in a virtual environment on Windows, Python is its child
            size = sum(one.memory_info().rss for one in (process, *process.children()))
            memory = psutil.virtual_memory()
            self._first_size = self._first_size or size
            too_big = size - self._first_size > memory.total * _SHARE_FOR_THE_CACHE
            self.is_bloated |= jobs >= _LEAST_JOBS and (too_big or memory.available < _LEAST_FREE_BYTES)

    def _write(self, line: Json) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError):  # the reader notices that the worker has gone
            self._process.stdin.write(json.dumps(line).encode() + b"\n")
            self._process.stdin.flush()

    def _read(self) -> None:
        for text in self._process.stdout or ():
            with suppress(ValueError, LookupError, TypeError, RuntimeError):  # not a reply, or nobody waits for it
                line = json.loads(text)
                if line["id"] == _READY:
                    self._settled.set()
                self._inboxes[line["id"]](line)
        self._process.wait()
        self.ended = True
        self._settled.set()
        for deliver in list(self._inboxes.values()):
            with suppress(RuntimeError):
                deliver({})

    def _crash(self) -> ModelError:
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ModelError(
            t(
                "The embedded model's runtime stopped ({reason}). Memory may have run out, or the model may be of a "
                "kind that it cannot run. Close other programs, or choose a provider with `playground setup`.",
                reason=one_line(last_words, 200) or f"exit code {self._process.returncode}",
            )
        )
