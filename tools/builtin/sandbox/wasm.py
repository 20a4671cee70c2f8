"""The default sandbox: CPython as WebAssembly. Its code can reach only what `wasm_host.py` hands in."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import psutil
from filelock import FileLock
from platformdirs import user_cache_path

from runtime import status
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.processes.child import started
from runtime.text.strings import one_line
from runtime.threads import in_thread
from runtime.workspace.folder import MAX_ENTRIES, Files, entries_in
from tools.builtin.sandbox.common import INSIDE, Limits, Outcome, lay_out
from tools.builtin.sandbox.session import Session

ABOUT = "It has the standard library, but no other packages."

_BUILD_SECONDS = 900
_HOST = [sys.executable, "-P", "-X", "utf8", str(Path(__file__).with_name("wasm_host.py"))]


def prepare() -> None:
    """Builds the interpreter, unless that has been done. Only a whole build gets its name, so a kill does no harm."""
    from tools.builtin.sandbox.wasm_host import can_load

    if can_load(built := _built()):
        return
    built.parent.mkdir(parents=True, exist_ok=True)
    label = t("Building the Python sandbox. This is done once, and takes about half a minute")
    with status.progress(label, None), FileLock(built.parent.with_suffix(".lock")):
        if not can_load(built):  # another process may have built it meanwhile
            shutil.rmtree(built.parent, ignore_errors=True)  # earlier versions, and builds that were cut short
            built.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=built.parent, ignore_cleanup_errors=True) as folder:
                _build(Path(folder)).replace(built)


async def run(code: str, files: Files, limits: Limits) -> Outcome:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        await in_thread(lambda: lay_out(files, Path(name, "workspace")))
        session = _start(Path(name), files, [], limits)
        try:
            ending = await session.run(code, is_last=True)
        finally:
            session.close()
        _check_disk(Path(name), files, None, limits)
        left = await in_thread(lambda: _read_back(Path(name, "workspace")))
    return Outcome(ending.output, ending.failed, left, ending.notes)


def open_session(functions: list[str], limits: Limits) -> Session:
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    (afterwards := ExitStack()).callback(folder.cleanup)
    return _start(Path(folder.name), {}, functions, limits, afterwards)


def _start(
    folder: Path, given: Files, functions: list[str], limits: Limits, afterwards: ExitStack | None = None
) -> Session:
    for name in ("workspace", "tmp"):
        (folder / name).mkdir(exist_ok=True)
    command = [*_HOST, "serve", str(_built()), str(folder)]
    return Session(command, functions, limits, partial(_check_disk, folder, given), afterwards)


@cache
def _built() -> Path:
    sources = [Path(_HOST[-1]), *sorted(file for file in INSIDE.iterdir() if file.is_file())]
    made_of = [version("wasmtime").encode(), version("componentize-py").encode(), *map(Path.read_bytes, sources)]
    name = hashlib.sha256(b"".join(made_of)).hexdigest()[:16]
    return user_cache_path("agent-playground", appauthor=False) / "sandbox" / f"python-{name}.cwasm"


def _build(folder: Path) -> Path:
    shutil.copytree(INSIDE, folder, dirs_exist_ok=True)
    with (
        (folder / "log").open("wb") as log,
        started([*_HOST, "build", str(folder)], b"", stdout=log.fileno(), stderr=subprocess.STDOUT) as process,
        suppress(subprocess.TimeoutExpired),
    ):
        if process.wait(_BUILD_SECONDS) == 0:
            return folder / "built"
    reason = one_line((folder / "log").read_text("utf-8", "replace")[-300:], 300)
    raise UsageError(
        t(
            "The Python sandbox could not be built ({reason}). It needs 1 GB of memory, and 200 MB in {path}.",
            reason=reason,
            path=folder.parent,
        )
    )


def _check_disk(folder: Path, given: Files, pid: int | None, limits: Limits) -> None:
    """The bytes that the process wrote count too, since a file that is open can be deleted and still grow."""
    entries, written = list(entries_in(folder)), 0
    with suppress(psutil.Error, AttributeError):  # macOS does not count them
        counters = psutil.Process(pid).io_counters() if pid else None
        written = getattr(counters, "write_chars", None) or getattr(counters, "write_bytes", 0)
    growth = sum(entry.size for entry in entries) - sum(map(len, given.values()))
    if max(growth, written // 4) > limits.disk_bytes or len(entries) > len(given) + MAX_ENTRIES:
        raise limits.passed("disk")


def _read_back(folder: Path) -> Files:
    return {one.path: b"" if one.path.endswith("/") else (folder / one.path).read_bytes() for one in entries_in(folder)}
