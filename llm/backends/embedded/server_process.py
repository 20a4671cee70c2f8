"""A model server in a child process.

The child reads one line of JSON options, with its key, from standard input, and writes its address to standard output.
It ends when its standard input closes. The system closes that when this process ends, even if it is killed.
"""

import atexit
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from runtime.errors import ModelError
from runtime.i18n import t
from runtime.processes.child import started
from runtime.secrets import guard, redact
from runtime.text.strings import one_line
from runtime.threads import stop_if_abandoned

_LOADING_SECONDS = 600


class ServerProcess:
    def __init__(self, script: Path, **options: object) -> None:
        self.address, self.key = "", secrets.token_hex(24)
        guard(self.key)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (as long-lived as the process)
        self._life, offline = ExitStack(), os.environ | {"HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-P", str(script)]
        self._process = self._life.enter_context(started(command, None, stderr=self._log.fileno(), env=offline))
        atexit.register(self.stop)
        assert self._process.stdin
        with suppress(OSError):  # `wait` reports a child that has already gone
            self._process.stdin.write(json.dumps({**options, "key": self.key}).encode() + b"\n")
            self._process.stdin.flush()

    def wait(self) -> None:
        """Block until the server listens."""
        reader = threading.Thread(target=self._read_address, daemon=True)
        reader.start()
        try:
            deadline = time.monotonic() + _LOADING_SECONDS
            while reader.is_alive() and not self.has_ended() and time.monotonic() < deadline:
                stop_if_abandoned()
                reader.join(0.1)
        except BaseException:
            self.stop()
            raise
        if not self.address:
            if not self.has_ended(within_seconds=2):
                self.stop()
            raise self.crash()

    def _read_address(self) -> None:
        assert self._process.stdout
        self.address = self._process.stdout.readline().decode().strip()

    def has_ended(self, within_seconds: float = 0) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(within_seconds)
        return self._process.returncode is not None

    def stop(self) -> None:
        self._life.close()

    def crash(self) -> ModelError:
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ModelError(
            t(
                "The embedded model's runtime stopped ({reason}). Memory may have run out, or the model may be of a "
                "kind that it cannot run. Close other programs, or choose a provider with `playground setup`.",
                reason=one_line(redact(last_words), 200) or f"exit code {self._process.returncode}",
            )
        )
