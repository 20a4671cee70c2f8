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
from contextlib import suppress
from pathlib import Path

from runtime.errors import ModelError
from runtime.i18n import t
from runtime.secrets import guard, redact
from runtime.text.strings import one_line
from runtime.threads import stop_if_abandoned


class ServerProcess:
    def __init__(self, script: Path, **options: object) -> None:
        self.address, self.key = "", secrets.token_hex(24)
        guard(self.key)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (as long-lived as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"RUST_LOG": "error", "HF_HUB_OFFLINE": "1"},
            # Ctrl-C is meant for the run, and should not cost a reload of the model.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        atexit.register(self.stop)
        assert self._process.stdin
        with suppress(OSError):  # `wait` reports a child that has already gone
            self._process.stdin.write(json.dumps({**options, "key": self.key}).encode() + b"\n")
            self._process.stdin.flush()

    def wait(self) -> None:
        """Block until the server listens, or the child has finished a job that needs no server."""
        reader = threading.Thread(target=self._read_address, daemon=True)
        reader.start()
        try:
            while reader.is_alive():
                stop_if_abandoned()
                reader.join(0.1)
        except BaseException:
            self.stop()
            raise
        if not self.address and self._process.wait() != 0:
            raise self.crash()

    def _read_address(self) -> None:
        assert self._process.stdout
        self.address = self._process.stdout.readline().decode().strip()

    def has_ended(self, within_seconds: float = 0) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(within_seconds)
        return self._process.returncode is not None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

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
