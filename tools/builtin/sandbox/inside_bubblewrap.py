"""The first program inside bubblewrap. It copies the files in, runs the code in a child, and prints a report.

Nothing here isolates anything: the kernel does. The notes only tell the user what the code ran into.
"""

import ast
import atexit
import base64
import errno
import filecmp
import json
import linecache
import os
import shutil
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

GIVEN, WORKSPACE, NOTES = Path("/given"), Path("/workspace"), Path("/tmp/.notes")
SCRIPT = "<code>"
_VISIBLE = ("/workspace", "/tmp", "/dev", "/packages")
_FILE_EVENTS = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.chdir")
_NETWORK_EVENTS = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")


def note(what: str) -> None:
    with suppress(OSError):
        (NOTES / what).mkdir(exist_ok=True)


def watch(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _NETWORK_EVENTS:
        note("network")
    elif event in _FILE_EVENTS and isinstance(arguments[0], str | os.PathLike):
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals.get("__name__", "").partition(".")[0] in ("pathlib", "os", "shutil"):
            caller = caller.f_back
        # Libraries look for optional files of their own, which is no attempt to leave.
        if caller.f_code.co_filename == SCRIPT and not any(map(Path(arguments[0]).resolve().is_relative_to, _VISIBLE)):
            note("outside")


def run_code(job: dict[str, Any]) -> int:
    import resource

    for kind, most in (("DATA", job["memory_bytes"]), ("FSIZE", job["disk_bytes"]), ("NOFILE", 128), ("CORE", 0)):
        resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (most, most))
    resource.setrlimit(resource.RLIMIT_NPROC, (8 * job["processes"],) * 2)  # threads count too
    os.dup2(2, 1)
    os.environ.pop("LD_LIBRARY_PATH")
    sys.path += ["/packages", str(WORKSPACE)]
    linecache.cache[SCRIPT] = (len(job["code"]), None, job["code"].splitlines(keepends=True), SCRIPT)
    sys.addaudithook(watch)
    names: dict[str, Any] = {"__name__": "__main__"}
    try:
        tree = ast.parse(job["code"], SCRIPT)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, SCRIPT, "exec"), names)
        if last:
            exec(compile(ast.Interactive([last]), SCRIPT, "single"), names)  # shows its value, as monty does
    except Exception as error:
        if isinstance(error, MemoryError):
            note("memory")
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
            note("disk")
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        return 1
    finally:
        atexit.register(names.clear)  # so that files which the code left open are written out
    return 0


def files_now() -> dict[str, str | None]:
    files: dict[str, str | None] = {}
    for path in WORKSPACE.rglob("*"):
        name = os.fsencode(path.relative_to(WORKSPACE)).decode(errors="replace")
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            note("link")
        elif path.is_dir():
            files[f"{name}/"] = ""
        else:
            is_same = (GIVEN / name).is_file() and filecmp.cmp(GIVEN / name, path, shallow=False)
            files[name] = None if is_same else base64.b64encode(path.read_bytes()).decode()
    return files


def main() -> int:
    job = json.load(sys.stdin)
    shutil.copytree(GIVEN, WORKSPACE, dirs_exist_ok=True)
    NOTES.mkdir()
    if (child := os.fork()) == 0:
        return run_code(job)
    failed = os.waitpid(child, 0)[1] != 0
    files = files_now()
    json.dump({"failed": failed, "notes": [path.name for path in NOTES.glob("*")], "files": files}, sys.stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main())
