"""The process of one submission. The two sides exchange lines of JSON, and nothing that it sends is trusted."""

import asyncio
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from platformdirs import user_cache_path

from lab.projects.importing import OUR_ROOT
from runtime.errors import PlaygroundError, Refusal, UsageError
from runtime.events import Json
from runtime.i18n import language, t
from runtime.processes.child import started
from runtime.text.strings import well_formed
from runtime.threads import in_thread
from runtime.workspace.folder import Files
from tools.builtin.sandbox import bubblewrap
from tools.builtin.sandbox.common import Limits, lay_out

LIMITS = Limits(memory_bytes=1_000_000_000)
_MAX_LINE_BYTES = 5_000_000
_WATCH_SECONDS = 0.25
_SHOWN = ("lab", "agent", "tools", "memory", "rag", "database", "llm", "mcp_server", "runtime")
_HIDDEN = ("course", "lab/evaluation/suites", "lab/everyday", "lab/projects/starters", "rag/docs")  # answers, documents
_START = "import sys; sys.path += sys.argv[2:]; from lab.submissions.inside import main; main(sys.argv[1])"


def has_a_sandbox() -> bool:
    try:
        bubblewrap.prepare()
    except UsageError:
        return False
    return True


class Process:
    """Without bubblewrap it still has no key and no settings, but it could read the computer's files."""

    def __init__(self, files: Files) -> None:
        self._open = ExitStack()
        folder = Path(self._open.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        (work := folder / "work").mkdir()
        lay_out(files, work)
        command, variables = (_confined(work), {}) if has_a_sandbox() else _unconfined(work)
        self._process = self._open.enter_context(started(command, None, stderr=subprocess.DEVNULL, env=variables))

    async def send(self, message: Json) -> None:
        def write() -> None:
            assert self._process.stdin
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

        with suppress(OSError, ValueError):  # it has ended, which the next `receive` reports
            await in_thread(write)

    async def receive(self) -> Json:
        pipe = self._process.stdout
        assert pipe
        reading = asyncio.ensure_future(in_thread(lambda: pipe.readline(_MAX_LINE_BYTES)))
        try:
            while not (await asyncio.wait([reading], timeout=_WATCH_SECONDS))[0]:
                bubblewrap.check_totals(self._process.pid, LIMITS)
            return dict(json.loads(well_formed(json.dumps(json.loads(reading.result()), ensure_ascii=False))))
        except Refusal:
            raise PlaygroundError(t("Its code used too much memory, or too many processes.")) from None
        except (ValueError, TypeError, OSError, RecursionError):
            raise PlaygroundError(t("Its code ended the whole program.")) from None
        finally:
            reading.cancel()

    def close(self) -> None:
        self._open.close()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def _confined(work: Path) -> list[str]:
    installed, room = Path(sysconfig.get_path("purelib")), str(LIMITS.disk_bytes)
    hidden = [f"/ours/{name}" for name in _HIDDEN[1:] if (OUR_ROOT / name).is_dir()]
    hidden += [f"/packages/{name}" for name in _HIDDEN if (installed / name).is_dir()]
    built = Path("agent-playground", "sandbox")  # for an agent that runs code
    variables = _variables("/tmp") | {"XDG_CACHE_HOME": "/cache"}
    return [
        *bubblewrap.isolation(),
        *(part for name in _SHOWN for part in ("--ro-bind", str(OUR_ROOT / name), f"/ours/{name}")),
        *(part for path in hidden for part in ("--size", "4096", "--tmpfs", path)),
        *("--ro-bind-try", str(user_cache_path() / built), f"/cache/{built}", "--ro-bind", str(work), "/given"),
        *("--size", room, "--tmpfs", "/tmp", "--remount-ro", "/dev", "--remount-ro", "/"),
        *(part for name, value in variables.items() for part in ("--setenv", name, value)),
        *("--setenv", "PYTHONPATH", "/packages"),
        *(bubblewrap.PYTHON, "-S", "-B", "-X", "utf8", "-c", _START, "/given", "/ours"),
    ]


def _unconfined(work: Path) -> tuple[list[str], dict[str, str]]:
    needed = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "LOCALAPPDATA") if name in os.environ}
    command = [sys.executable, "-P", "-B", "-X", "utf8", "-c", _START, str(work), str(OUR_ROOT)]
    return command, needed | _variables(str(work.parent))


def _variables(scratch: str) -> dict[str, str]:
    folders = dict.fromkeys(("TMPDIR", "TEMP", "USERPROFILE"), scratch)
    return folders | {"PLAYGROUND_HOME": f"{scratch}/home", "PLAYGROUND_LANG": language()}
