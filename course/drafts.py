"""The code that a learner has typed on the page. Each draft is a plain Python file in their home folder."""

from pathlib import Path

from runtime.record.whole_file import write_whole
from runtime.text.strings import well_formed
from runtime.text.text_file import read_text


class Drafts:
    def __init__(self, home: Path) -> None:
        self._folder = home / "exercises"

    def get(self, name: str) -> str | None:
        return read_text(file) if (file := self._folder / f"{name}.py").is_file() else None

    def put(self, name: str, code: str) -> None:
        write_whole(self._folder / f"{name}.py", well_formed(code).encode())
