"""The first program inside bubblewrap. It copies the files in, runs the code in a child, and prints a report.

Or, if it is given no folder of files, it is the other side of `session.py`.
"""

import atexit
import base64
import filecmp
import json
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import guest

GIVEN, WORKSPACE, NOTES = Path("/given"), Path("/workspace"), Path("/tmp/.notes")


def note(what: str) -> None:
    with suppress(OSError):
        (NOTES / what).mkdir(exist_ok=True)


def notes() -> list[str]:
    return [path.name for path in NOTES.glob("*")]


def confine(job: dict[str, Any], exchange: Callable[[str], str]) -> guest.Names:
    import resource

    most = {"DATA": job["given"]["memory_bytes"], "FSIZE": job["given"]["disk_bytes"], "NOFILE": 128, "CORE": 0}
    for kind, value in (most | {"NPROC": 8 * int(sys.argv.pop())}).items():  # threads count as processes
        resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (value, value))
    os.environ.pop("LD_LIBRARY_PATH")
    sys.path.append("/packages")
    names = guest.begin(note, job.get("functions", []), exchange)
    atexit.register(names.clear)  # so that files which the code left open are written out
    return names


def serve() -> int:
    """What the code prints goes to a file, which keeps it apart from the lines that the two sides exchange."""
    incoming, outgoing, printed = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w"), Path("/tmp/.printed")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(printed, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)

    def exchange(line: str) -> str:
        print(line, file=outgoing, flush=True)
        return incoming.readline()

    job = json.loads(incoming.readline())
    names, line = confine(job, exchange), incoming.readline()
    while line:
        os.truncate(printed, 0)
        for earlier in notes():
            (NOTES / earlier).rmdir()
        failed = guest.run_code(json.loads(line)["code"], names, note)
        is_too_long = printed.stat().st_size > job["given"]["output_bytes"]
        output = "" if is_too_long else printed.read_text(errors="replace", encoding="utf-8")
        line = exchange(json.dumps({"output": output, "failed": failed, "notes": notes() + ["output"] * is_too_long}))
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
        return int(guest.run_code(job["code"], confine(job, str), note))
    failed = os.waitpid(child, 0)[1] != 0
    files = files_now()
    json.dump({"failed": failed, "notes": notes(), "files": files}, sys.stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main())
