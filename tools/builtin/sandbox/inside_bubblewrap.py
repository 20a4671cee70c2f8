"""The first program inside bubblewrap. It copies the files in, runs the code in a child, and prints a report.

Or, if it is given no folder of files, it is the other side of `session.py`.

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
from functools import partial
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


def confine(limits: dict[str, Any]) -> dict[str, Any]:
    """Returns the names that the code starts with."""
    import resource

    most = {"DATA": limits["memory_bytes"], "FSIZE": limits["disk_bytes"], "NOFILE": 128, "CORE": 0}
    for kind, value in (most | {"NPROC": 8 * int(sys.argv.pop())}).items():  # threads count as processes
        resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (value, value))
    os.environ.pop("LD_LIBRARY_PATH")
    sys.path += ["/packages", str(WORKSPACE)]
    sys.addaudithook(watch)
    return {"__name__": "__main__"}


def run_code(code: str, names: dict[str, Any]) -> int:
    linecache.cache[SCRIPT] = (len(code), None, code.splitlines(keepends=True), SCRIPT)
    try:
        tree = ast.parse(code, SCRIPT)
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


def serve() -> int:
    """What the code prints goes to a file, which keeps it apart from the lines that the two sides exchange."""
    incoming, outgoing, printed = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), Path("/tmp/.printed")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(printed, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)

    def call_outside(name: str, /, *arguments: object, **keywords: object) -> object:
        message = {"call": name, "arguments": arguments, "keywords": keywords}
        print(json.dumps(message, default=str), file=outgoing, flush=True)
        if "error" in (reply := json.loads(incoming.readline())):
            raise RuntimeError(reply["error"])
        return reply["value"]

    job = json.loads(incoming.readline())
    names = confine(job["given"]) | {name: partial(call_outside, name) for name in job["functions"]}
    for line in incoming:
        os.truncate(printed, 0)
        try:
            failed = run_code(json.loads(line)["code"], names)
        except SystemExit as ending:
            failed = bool(ending.code)
        limit = next((one for one in ("memory", "disk") if (NOTES / one).exists()), "")
        limit = "output" if printed.stat().st_size > job["given"]["output_bytes"] else limit
        output = "" if limit else printed.read_text(errors="replace")
        print(json.dumps({"output": output, "failed": bool(failed), "limit": limit}), file=outgoing, flush=True)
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
    NOTES.mkdir()
    if not GIVEN.exists():
        return serve()
    job = json.load(sys.stdin)
    shutil.copytree(GIVEN, WORKSPACE, dirs_exist_ok=True)
    if (child := os.fork()) == 0:
        os.dup2(2, 1)
        return run_code(job["code"], confine(job["given"]))
    failed = os.waitpid(child, 0)[1] != 0
    files = files_now()
    json.dump({"failed": failed, "notes": [path.name for path in NOTES.glob("*")], "files": files}, sys.stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main())
