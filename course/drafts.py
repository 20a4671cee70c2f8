"""The code that a learner has typed on the page. Each draft is a plain Python file in their home folder."""

import secrets
from pathlib import Path

from runtime.text.strings import well_formed
from runtime.text.text_file import read_text


class Drafts:
    def __init__(self, home: Path) -> None:
        self._folder = home / "exercises"

    def get(self, name: str) -> str | None:
        return read_text(file) if (file := self._folder / f"{name}.py").is_file() else None

    def put(self, name: str, code: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (part := self._folder / f"{secrets.token_hex(8)}.part").write_bytes(well_formed(code).encode())
        part.replace(self._folder / f"{name}.py")
