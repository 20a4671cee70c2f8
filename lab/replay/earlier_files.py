"""The workspace has a run's changes already. A fork makes them again, so it needs the files as that run found them."""

from collections.abc import Iterable

from lab.replay.calls import Call
from runtime.events import FilesChanged

_FILE_TOOLS = ("write_file", "edit_file", "run_python")  # in a fork these reach only a copy of the workspace


def changed_by(call: Call) -> set[str]:
    changes = call.all(FilesChanged) if getattr(call.request, "name", "") in _FILE_TOOLS else []
    return {name for change in changes for name in (*change.written, *change.removed)}


class EarlierFiles:
    """Older runs did not keep what a file held, and no run does for a large file. Those stay `as_they_are`."""

    def __init__(self, calls: Iterable[Call]) -> None:
        before: dict[str, str | None] = {}
        known, self.as_they_are = set[str](), set[str]()
        for call in calls:
            for change in call.all(FilesChanged):
                before = change.before | before
            names = changed_by(call)
            known |= before.keys() | (names if getattr(call.request, "name", "") == "write_file" else set())
            if not names <= known or not names.isdisjoint(self.as_they_are):
                self.as_they_are |= names
        self.before = {name: text for name, text in before.items() if name not in self.as_they_are}
