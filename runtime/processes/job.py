"""A worker of a `WorkerPool`: python job.py MODULE SECONDS. It does one job for each line of JSON."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import faulthandler
import importlib
import json
from contextlib import suppress

from runtime.errors import Refusal, ToolError, describe

MAX_MEMORY_BYTES = 1 << 30
_TOO_LARGE = "That needs too much memory or nesting. Ask for something smaller."


def encode(value: object) -> bytes:
    return json.dumps(value).encode()


def read_outcome(output: bytes) -> object:
    try:
        kind, value = json.loads(output)
    except ValueError:  # it died
        return ToolError(_TOO_LARGE)
    return value if kind == "result" else Refusal(value) if kind == "refusal" else ToolError(value)


def _outcome(module: str, seconds: float, line: bytes) -> tuple[str, object]:
    faulthandler.dump_traceback_later(seconds + 2, exit=True)  # in case the parent is no longer there to kill it
    if sys.platform == "linux":  # the only system that enforces it
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        return "result", importlib.import_module(module).work(**json.loads(line))
    except (MemoryError, RecursionError):
        return "error", _TOO_LARGE
    except Exception as error:
        return "refusal" if isinstance(error, Refusal) else "error", describe(error)


if __name__ == "__main__":
    while line := sys.stdin.buffer.readline():
        sys.stdout.buffer.write(encode(_outcome(sys.argv[1], float(sys.argv[2]), line)) + b"\n")
        sys.stdout.buffer.flush()
        faulthandler.cancel_dump_traceback_later()
