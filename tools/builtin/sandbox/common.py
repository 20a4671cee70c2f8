"""What both sandboxes are given, and give back."""

from dataclasses import dataclass, field
from pathlib import Path

from runtime.errors import Refusal
from runtime.workspace.folder import MAX_BYTES, Files

NO_NETWORK = "The sandbox has no network."
NO_OTHER_FILES = "The sandbox has no files outside the workspace."


@dataclass(frozen=True)
class Limits:
    seconds: float = 20
    memory_bytes: int = 512_000_000
    output_bytes: int = 100_000
    disk_bytes: int = MAX_BYTES
    start_seconds: float = 5  # for the sandbox's own start

    def passed(self, which: str) -> Refusal:
        limit = {
            "time": f"{self.seconds:g} s",
            "memory": f"{self.memory_bytes / 1e6:g} MB",
            "output": f"{self.output_bytes / 1e3:g} kB",
            "disk": f"{self.disk_bytes / 1e6:g} MB",
        }[which]
        return Refusal(f"The code went over the {which} limit ({limit}) and was stopped. No file was changed.")


@dataclass(frozen=True)
class Outcome:
    output: str
    failed: bool
    files: Files  # as the code left them
    refusals: list[str] = field(default_factory=list)  # also those that the code caught


def lay_out(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / name if name.endswith("/") else (folder / name).parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            (folder / name).write_bytes(data)
