"""The other side of `session.py` for WebAssembly. It is a process of its own, so that any program can be stopped.

The interpreter gets two folders and the functions of `inside/sandbox.wit`. It gets no network and no environment.
"""

import json
import os
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker

_OWN_MEMORY_BYTES = 100_000_000  # what the interpreter holds before any program runs
_STACK_BYTES = 2 << 20  # the most that wasmtime allows. Only recursion through C, as with `cache`, uses it


def engine() -> Engine:
    config = Config()
    config.max_wasm_stack = _STACK_BYTES
    return Engine(config)


def _load(made: Engine, built: Path) -> Component:
    if sys.platform == "win32":  # a mapped file could not be replaced there, and Wine cannot map it at all
        return Component.deserialize(made, built.read_bytes())
    return Component.deserialize_file(made, str(built))


def can_load(built: Path) -> bool:
    """Not if it is missing or damaged, or was compiled for another processor."""
    try:
        _load(engine(), built).close()
    except (WasmtimeError, OSError):
        return False
    return True


def build(folder: str) -> None:
    """Makes the file `built` in a copy of the folder `inside`."""
    import componentize_py

    os.chdir(folder)
    os.environ["VIRTUAL_ENV"] = folder  # or it would search all the installed packages
    sys.argv = ["componentize-py", "-d", "sandbox.wit", "-w", "sandbox", "componentize", "in_wasm", "-o", "python.wasm"]
    componentize_py.script()
    Path("built").write_bytes(Component.from_file(engine(), "python.wasm").serialize())


def serve(built: str, folder: str) -> None:
    job, printed, notes = json.loads(sys.stdin.readline()), bytearray(), set[str]()
    store, wasi = Store(made := engine()), WasiConfig()
    store.set_limits(memory_size=job["given"]["memory_bytes"] + _OWN_MEMORY_BYTES)

    def collect(data: bytes) -> None:
        printed.extend(data)
        if len(printed) > job["given"]["output_bytes"]:
            _send({"output": "", "failed": True, "notes": ["output"]})
            os._exit(0)

    wasi.stdout_custom = wasi.stderr_custom = collect
    for name in ("workspace", "tmp"):
        wasi.preopen_dir(str(Path(folder, name)), f"/{name}")
    store.set_wasi(wasi)
    (linker := Linker(made)).add_wasip2()
    with linker.root() as root:
        root.add_func("call-tool", _call_tool)
        root.add_func("note", lambda _, what: notes.add(what[:20]) if len(notes) < 20 else None)
    instance = linker.instantiate(store, _load(made, Path(built)))
    exported: list[Any] = [instance.get_func(store, name) for name in ("begin", "run", "end")]
    begin, run, end = (partial(function, store) for function in exported)
    begin(job["functions"], time.localtime().tm_gmtoff)
    for line in sys.stdin:
        message = json.loads(line)
        try:
            failed = run(message["code"])
            if message["is_last"]:
                end()
        except WasmtimeError as error:
            if "call stack exhausted" in str(error):
                _send({"output": "", "failed": True, "notes": ["stack"]})
            return
        _send({"output": printed.decode(errors="replace"), "failed": failed, "notes": sorted(notes)})
        printed.clear()
        notes.clear()


def _call_tool(_: object, call: str) -> str:
    print(call.replace("\n", " "), flush=True)
    return sys.stdin.readline()


def _send(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def _end_with_the_parent(worker: threading.Thread) -> NoReturn:
    """A parent that is killed cannot stop an endless program."""
    parent = os.getppid()
    while worker.is_alive() and os.getppid() == parent:
        worker.join(1)
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(sys.argv[2])
    else:
        threading.stack_size(8 * _STACK_BYTES)
        (thread := threading.Thread(target=serve, args=sys.argv[2:], daemon=True)).start()
        _end_with_the_parent(thread)
