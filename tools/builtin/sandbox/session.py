"""A sandbox that stays open, so that variables last and its code can call functions outside it.

The two sides exchange lines of JSON. This side sends {"code", "is_last"}. The other answers with an `Ending`.
It may first send any number of `Call`s, and waits for {"value"} or {"error"} after each.
"""

import asyncio
import json
import subprocess
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, TypeAdapter

from runtime.errors import Refusal, ToolError
from runtime.events import Json
from runtime.processes.child import started
from runtime.threads import in_thread
from tools.builtin.sandbox.common import Limits

_MAX_LINE_BYTES = 2_000_000
_WATCH_SECONDS = 0.05


class Call(BaseModel):
    """It comes from inside the sandbox, so it is trusted no more than the code."""

    call: str
    arguments: list[Any]
    keywords: Json


class Ending(BaseModel):
    output: str
    failed: bool
    notes: list[str]


class Session:
    """After `run` has raised, it is closed."""

    def __init__(
        self,
        command: Sequence[str],
        functions: list[str],
        limits: Limits,
        watch: Callable[[int, Limits], None],
        afterwards: ExitStack | None = None,
    ) -> None:
        self._limits, self._watch, self._open = limits, watch, afterwards or ExitStack()
        self._process = self._open.enter_context(started(command, None, stderr=subprocess.DEVNULL))
        self._unsent = [{"functions": functions, "given": asdict(limits)}]

    async def run(
        self, code: str, answer: Callable[[Call], Awaitable[Json]] | None = None, *, is_last: bool = False
    ) -> Ending:
        """The time that `answer` takes does not count against the limit."""
        message: Json = {"code": code, "is_last": is_last}
        self._seconds_left = self._limits.seconds + self._limits.start_seconds * len(self._unsent)
        try:
            for _ in range(self._limits.calls + 1):
                if isinstance(received := await self._exchange(message), Call):
                    message = await answer(received) if answer else {"error": "There are no tools here."}
                else:
                    self._limits.check(received.notes)
                    return received
            raise Refusal(f"The code made over {self._limits.calls} tool calls and was stopped.")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._open.close()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    async def _exchange(self, message: Json) -> Call | Ending:
        lines, self._unsent = [*self._unsent, message], []
        began, reading = time.monotonic(), asyncio.ensure_future(in_thread(lambda: self._send_and_read(lines)))
        try:
            while not (await asyncio.wait([reading], timeout=_WATCH_SECONDS))[0]:
                if time.monotonic() - began > self._seconds_left:
                    raise self._limits.passed("time")
                self._watch(self._process.pid, self._limits)
            self._seconds_left -= time.monotonic() - began
            return _RECEIVED.validate_python(json.loads(reading.result()))
        except (ValueError, OSError, RecursionError):
            raise ToolError("The sandbox ended before the code did.") from None
        finally:
            reading.cancel()

    def _send_and_read(self, lines: list[Json]) -> bytes:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._process.stdin.flush()
        return self._process.stdout.readline(_MAX_LINE_BYTES)


_RECEIVED: TypeAdapter[Call | Ending] = TypeAdapter(Call | Ending)
