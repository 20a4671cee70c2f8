"""SANDBOX=bubblewrap: the full CPython, in Linux namespaces that hold only Python and a copy of the workspace."""

import asyncio
import base64
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

import psutil
from pydantic import BaseModel

from runtime.errors import Refusal, ToolError, UsageError
from runtime.i18n import t
from runtime.processes.child import read_up_to, started
from runtime.text.strings import one_line
from runtime.threads import all_of, in_thread
from runtime.workspace.folder import Files
from runtime.workspace.paths import MOUNT_POINT
from tools.builtin.sandbox.common import INSIDE, Limits, Outcome, lay_out
from tools.builtin.sandbox.session import Session

ABOUT = "It has the standard library, numpy, sympy, PIL and openpyxl."

MAX_PROCESSES = 16
_WATCH_SECONDS = 0.05
PYTHON = str(Path(sys.executable).resolve())


class _Report(BaseModel):
    """It comes from inside the sandbox, so it is trusted no more than the code."""

    failed: bool
    notes: list[str]
    files: dict[str, str | None]  # in base64, or None if unchanged


@cache
def prepare() -> None:
    """There is no fallback: code runs in the sandbox that was chosen, or not at all."""
    reason = t("it is not installed, or this is not Linux")
    if sys.platform == "linux" and shutil.which("bwrap"):
        with started([*isolation(), PYTHON, "-I", "-S", "-c", "pass"], b"", stderr=subprocess.STDOUT) as trial:
            reason = one_line(trial.communicate(timeout=60)[0].decode(errors="replace"), 200)
        if trial.returncode == 0:
            return
    raise UsageError(
        t(
            "bubblewrap cannot run ({reason}). Install version 0.8 or newer and allow user namespaces, "
            "or set SANDBOX=wasm.",
            reason=reason,
        )
    )


async def run(code: str, files: Files, limits: Limits) -> Outcome:
    room = limits.disk_bytes + sum(len(data) + 4096 for data in files.values())
    with tempfile.TemporaryDirectory() as copy:
        await in_thread(lambda: lay_out(files, Path(copy)))
        command = _command(limits, room, "--ro-bind", copy, "/given")
        given = json.dumps({"code": code, "given": asdict(limits)}).encode()
        with started(command, given, stderr=subprocess.PIPE) as process:
            written, output = await _outputs(process, limits, 2 * room + 1_000_000)
    return _outcome(written, output.decode(errors="replace"), files, limits)


def open_session(functions: list[str], limits: Limits) -> Session:
    return Session(_command(limits, limits.disk_bytes), functions, limits, check_totals)


def _command(limits: Limits, room: int, *mounts: str) -> list[str]:
    return [
        *isolation(),
        *(*mounts, "--ro-bind", str(INSIDE), "/inside"),
        *("--size", str(room), "--tmpfs", MOUNT_POINT, "--size", str(limits.disk_bytes), "--tmpfs", "/tmp"),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", MOUNT_POINT),
        *(PYTHON, "-S", "-B", "-u", "-X", "utf8", "/inside/in_bubblewrap.py", str(MAX_PROCESSES)),
    ]


def isolation() -> list[str]:
    """Only the folders of libraries are shown. All of /usr would often include the program's own .env."""
    base = sysconfig.get_paths(vars={"base": sys.base_prefix, "platbase": sys.base_exec_prefix})
    zone = time.strftime("%z")
    shown = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", f"{sys.base_prefix}/lib", base["stdlib"], PYTHON]
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--clearenv", "--dev", "/dev"),
        *(part for path in dict.fromkeys(shown) for part in ("--ro-bind-try", path, path)),
        *("--ro-bind", sysconfig.get_path("purelib"), "/packages"),
        *("--setenv", "LD_LIBRARY_PATH", f"{sys.base_prefix}/lib", "--setenv", "OPENBLAS_NUM_THREADS", "1"),
        *("--setenv", "TZ", f"LOCAL{'+' if zone[0] == '-' else '-'}{zone[1:3]}:{zone[3:]}"),  # POSIX counts westward
    ]


async def _outputs(process: subprocess.Popen[bytes], limits: Limits, longest_report: int) -> tuple[bytes, bytes]:
    async def bounded(pipe: str, size: int, limit: str) -> bytes:
        if len(data := await read_up_to(getattr(process, pipe), size + 1)) > size:
            raise limits.passed(limit)
        return data

    reading = asyncio.ensure_future(
        all_of([bounded("stdout", longest_report, "disk"), bounded("stderr", limits.output_bytes, "output")])
    )
    try:
        async with asyncio.timeout(limits.seconds):
            while not (await asyncio.wait([reading], timeout=_WATCH_SECONDS))[0]:
                check_totals(process.pid, limits)
    except TimeoutError:
        raise limits.passed("time") from None
    finally:
        reading.cancel()
    report, output = reading.result()
    return report, output


def check_totals(pid: int, limits: Limits) -> None:
    """The kernel limits each process. Only this limits them all together."""
    with suppress(psutil.Error):
        inside = psutil.Process(pid).children(recursive=True)
        if len(inside) > MAX_PROCESSES:
            raise Refusal(f"The code started over {MAX_PROCESSES} processes and was stopped. No file was changed.")
        if sum(one.memory_info().rss for one in inside) > limits.memory_bytes + limits.disk_bytes:
            raise limits.passed("memory")


def _outcome(written: bytes, output: str, given: Files, limits: Limits) -> Outcome:
    try:
        report = _Report.model_validate_json(written)
        files = {name: given[name] if data is None else base64.b64decode(data) for name, data in report.files.items()}
    except (LookupError, ValueError):
        raise ToolError(f"The sandbox ended before the code did. No file was changed.\n{output}".strip()) from None
    limits.check(report.notes)
    return Outcome(output, report.failed, files, report.notes)
