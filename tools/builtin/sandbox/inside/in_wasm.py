"""The program that is built into the WebAssembly Python. It provides the functions that `sandbox.wit` exports.

The build runs this module and saves the interpreter's memory. Only what it has imported can be imported later.
"""

# ruff: noqa: E402
import sys

sys.modules["_datetime"] = sys.modules["_zoneinfo"] = None  # type: ignore[assignment]  # theirs is always UTC

import asyncio
import gc
import importlib
import os
import pkgutil
import random
import time
from contextlib import suppress

import guest
import wit_world

_NOT_FOR_PROGRAMS = {"antigravity", "this", "idlelib", "turtledemo", "test", "ensurepip", "__main__", "pydoc_data"}


def _import_whole(name: str) -> None:
    with suppress(Exception):  # it is for another system
        if name.rpartition(".")[2] not in _NOT_FOR_PROGRAMS:
            for part in pkgutil.iter_modules(getattr(importlib.import_module(name), "__path__", [])):
                _import_whole(f"{name}.{part.name}")


def _set_time_zone(offset: int) -> None:
    """WASI has no time zones, but a program's today should be the user's."""
    in_utc, from_utc, written = time.gmtime, time.mktime, time.strftime

    def localtime(seconds: float | None = None) -> time.struct_time:
        parts = in_utc((time.time() if seconds is None else seconds) + offset)
        return time.struct_time((*parts, "local", offset))

    vars(time).update(
        localtime=localtime,
        mktime=lambda parts: from_utc(parts) - offset,
        strftime=lambda form, parts=None: written(form, parts or localtime()),
        ctime=lambda seconds=None: time.asctime(localtime(seconds)),
        timezone=-offset,
    )


class WitWorld:
    def begin(self, functions: list[str], utc_offset: int) -> None:
        global names
        random.seed()  # or every program would go on from the state that was saved
        _set_time_zone(utc_offset)
        os.chdir("/workspace")
        names = guest.begin(wit_world.note, functions, wit_world.call_tool)

    def run(self, code: str) -> bool:
        try:
            return bool(guest.run_code(code, names, wit_world.note))
        finally:
            sys.stdout.flush()

    def end(self) -> None:
        """Writes out the files that the code left open."""
        names.clear()
        gc.collect()


names: guest.Names = {}
for module in sorted(sys.stdlib_module_names):
    _import_whole(module)
# An event loop makes a pair of sockets, by which other threads wake it. Here there are neither.
for method in ("_make_self_pipe", "_close_self_pipe", "_write_to_self"):
    setattr(asyncio.SelectorEventLoop, method, lambda self: None)
# With a buffer, since WASI may take only a part of a long text at a time.
sys.stderr = sys.stdout = open(1, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
gc.freeze()
