"""What both sandboxes are given, and give back."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from runtime.errors import Refusal
from runtime.workspace.folder import MAX_BYTES, Files

INSIDE = Path(__file__).with_name("inside")  # the programs that run in a sandbox
_REFUSALS = {
    "network": "The sandbox has no network.",
    "outside": "The sandbox has no files outside the workspace.",
    "link": "Only plain files and folders are kept.",
}


class TooDeep(Refusal):
    """Python outside the sandbox has a deeper stack, so the code may well be right."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 20
    memory_bytes: int = 512_000_000
    output_bytes: int = 100_000
    disk_bytes: int = MAX_BYTES
    calls: int = 200  # of functions outside the sandbox, by one program
    start_seconds: float = 5  # for the sandbox's own start

    def check(self, notes: Collection[str]) -> None:
        """Raises if the sandbox has noted that the code went over one of them."""
        if "stack" in notes:
            raise TooDeep("The recursion is too deep for the sandbox. Use a loop. No file was changed.")
        if passed := {"memory", "disk", "output"}.intersection(notes):
            raise self.passed(max(passed))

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
    notes: list[str]  # what the code ran into, also if it caught the error. See `inside/guest.py`

    @property
    def refusals(self) -> list[str]:
        return [refusal for note, refusal in _REFUSALS.items() if note in self.notes]


def lay_out(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / name if name.endswith("/") else (folder / name).parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            (folder / name).write_bytes(data)
