"""A session's folder. Every read and write goes through here, so that no path leads outside it."""

import json
import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from runtime.errors import PlaygroundError, Refusal, ToolError, UsageError
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.secrets import redact
from runtime.text.decoding import decode
from runtime.text.names import folder_name
from runtime.text.strings import well_formed
from runtime.workspace.paths import MAX_DEPTH, MEMORY, PERSONA, UPLOADS, checked_path, upload_name, writable_path

VERSION = 1

MAX_BYTES = 100_000_000
MAX_ENTRIES = 2000
MAX_UPLOAD_BYTES = 20_000_000
MAX_PERSONA_CHARACTERS = 8000

Files = dict[str, bytes]  # by path. A path that ends in / is a folder

_JUNCTION = 0xA0000003  # a kind of link that only Windows has
_writing = threading.RLock()


class NoSuchFile(ToolError):
    pass


class TooLarge(Refusal):
    pass


@dataclass(frozen=True)
class FileInfo:
    path: str
    size: int
    modified: float


class Workspace:
    """`folder` holds the version in `workspace.json`, and in `files/` all that the agent sees."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, folder / "files"
        self._label = folder / "workspace.json"
        self.session = ""
        with suppress(OSError, ValueError, LookupError, TypeError):
            label = json.loads(self._label.read_bytes())
            if label["version"] > VERSION:
                raise too_new(self._label, label["version"], VERSION)
            self.session = label["session"]

    @classmethod
    def of(cls, home: Path, session: str) -> "Workspace":
        """Nothing is made until it is written."""
        workspace = cls(home / "workspaces" / folder_name(session))
        workspace.session = session
        return workspace

    @classmethod
    def all_in(cls, home: Path) -> list["Workspace"]:
        return [cls(label.parent) for label in sorted(home.glob("workspaces/*/workspace.json"))]

    def create(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not self._label.exists():
            self._store(self._label, json.dumps({"version": VERSION, "session": self.session}).encode())

    def delete(self) -> None:
        with _writing, suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def listing(self) -> list[FileInfo]:
        return [entry for entry in entries_in(self.root) if not entry.path.endswith("/")]

    def read(self, path: str) -> bytes:
        if not (file := self._locate(name := checked_path(path))).is_file():
            raise NoSuchFile(t("There is no file called {path} in the workspace. List its files.", path=name or "."))
        if file.stat().st_size > MAX_BYTES:
            raise _full()
        return file.read_bytes()

    def snapshot(self) -> Files:
        entries = list(entries_in(self.root))
        if sum(entry.size for entry in entries) > MAX_BYTES:
            raise _full()
        return {
            entry.path: b"" if entry.path.endswith("/") else (self.root / entry.path).read_bytes() for entry in entries
        }

    def write(self, path: str, data: bytes) -> str:
        self.apply({(name := writable_path(path)): data})
        return name

    def apply(self, changes: Mapping[str, bytes | None]) -> None:
        """Write files and make folders, or with None remove them. Every change is checked before the first is made."""
        with _writing:
            targets = {name: self._locate(writable_path(name)) for name in changes}
            before = {entry.path: entry.size for entry in entries_in(self.root)}
            after = {name: size for name, size in before.items() if name not in changes}
            after |= {name: len(data) for name, data in changes.items() if data is not None}
            # A folder that is too full already may still be made smaller.
            if sum(after.values()) > max(MAX_BYTES, sum(before.values())) or len(after) > max(MAX_ENTRIES, len(before)):
                raise _full()
            _check_no_clash(after)
            self.create()
            for name in sorted((name for name, data in changes.items() if data is None), reverse=True):
                with suppress(OSError):  # it is gone already, or a folder has gained a file meanwhile
                    targets[name].rmdir() if name.endswith("/") else targets[name].unlink()
            for name, data in changes.items():
                if data is not None:
                    (targets[name] if name.endswith("/") else targets[name].parent).mkdir(parents=True, exist_ok=True)
                    if not name.endswith("/"):
                        self._store(targets[name], data)

    def add(self, path: str, data: bytes) -> str:
        """Like `write`, but a name that is taken gets a number."""
        wanted, number = PurePosixPath(name := writable_path(path)), 1
        with _writing:
            while os.path.lexists(self.root / name):
                name = str(wanted.with_stem(f"{wanted.stem}-{(number := number + 1)}"))
            return self.write(name, data)

    def upload(self, filename: str, data: bytes) -> str:
        """Returns the path. Whatever the file is called, it lands in `uploads/`."""
        if len(data) > MAX_UPLOAD_BYTES:
            raise too_large_to_upload()
        return self.add(f"{UPLOADS}/{upload_name(filename)}", data)

    def latest_uploads(self, count: int) -> list[str]:
        uploads = [entry for entry in self.listing() if entry.path.startswith(f"{UPLOADS}/")]
        return [entry.path for entry in sorted(uploads, key=lambda entry: -entry.modified)[:count]]

    def persona(self) -> str:
        """Empty for the default."""
        with suppress(NoSuchFile):
            return decode(self.read(PERSONA)).strip()[:MAX_PERSONA_CHARACTERS]
        return ""

    def set_persona(self, text: str) -> None:
        """Only for a command of the user's. An empty text restores the default."""
        if len(text) > MAX_PERSONA_CHARACTERS:
            raise UsageError(t("A persona has at most {limit} characters. Shorten it.", limit=MAX_PERSONA_CHARACTERS))
        self._set(PERSONA, text.strip())

    def set_memory_view(self, text: str) -> None:
        self._set(MEMORY, text)

    def _set(self, name: str, text: str) -> None:
        if text:
            self.create()
            self._store(self.root / name, well_formed(redact(text)).encode() + b"\n")
        else:
            (self.root / name).unlink(missing_ok=True)

    def _locate(self, name: str) -> Path:
        file = self.root / name
        steps = [file, *file.parents][: name.count("/") + 1]
        if any(step.is_symlink() for step in steps) or not file.resolve().is_relative_to(self.root.resolve()):
            raise Refusal(t("{path} is behind a link, and links are not followed.", path=name))
        return file

    def _store(self, file: Path, data: bytes) -> None:
        """Whole or not at all."""
        partial = self.folder / f"{secrets.token_hex(8)}.partial"
        try:
            partial.write_bytes(data)
            partial.replace(file)
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise PlaygroundError(
                t(
                    "Cannot write {path} ({reason}). Close it, or free some space.",
                    path=file.name,
                    reason=error.strerror,
                )
            ) from None


def entries_in(folder: Path, prefix: str = "") -> Iterator[FileInfo]:
    """Its regular files and folders, in order. Links are left out."""
    with suppress(FileNotFoundError):
        for file in sorted(folder.iterdir()):
            with suppress(FileNotFoundError):  # removed meanwhile
                if file.is_symlink() or getattr(status := file.lstat(), "st_reparse_tag", 0) == _JUNCTION:
                    continue
                if file.is_dir():
                    yield FileInfo(f"{prefix}{file.name}/", 0, status.st_mtime)
                    if prefix.count("/") <= MAX_DEPTH:
                        yield from entries_in(file, f"{prefix}{file.name}/")
                elif file.is_file():
                    yield FileInfo(prefix + file.name, status.st_size, status.st_mtime)


def too_large_to_upload() -> TooLarge:
    return TooLarge(t("An upload can be at most {limit} MB. Send a smaller file.", limit=MAX_UPLOAD_BYTES // 10**6))


def _check_no_clash(names: Mapping[str, int]) -> None:
    folders = {name[: slash.start()] for name in names for slash in re.finditer("/", name)}
    if both := folders & names.keys():
        raise ToolError(t("{path} cannot be both a file and a folder. Choose another name.", path=min(both)))


def _full() -> TooLarge:
    return TooLarge(
        t(
            "A workspace holds at most {size} MB in {count} files. Remove some, or make less.",
            size=MAX_BYTES // 10**6,
            count=MAX_ENTRIES,
        )
    )
