"""Reading a submission: a folder, a zip file or one Python file. No link is followed, so it has only its own files."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.decoding import decode
from runtime.workspace.folder import Files

MAX_BYTES = 20_000_000
MAX_FILES = 1000
_LEFT_OUT = re.compile(r"\..*|__MACOSX|__pycache__|venv|node_modules")
_NAMES_ARE_UTF_8 = 0x800


def files_of(path: Path) -> Files:
    if path.is_dir():
        return _within_limits(path.name, ((name, file.stat().st_size, file.read_bytes) for name, file in _walk(path)))
    if path.suffix.lower() == ".zip":
        return files_in_zip(path, path.name)
    if path.suffix.lower() != ".py" or not path.is_file() or path.is_symlink():
        raise UsageError(t("{name} is neither a folder, a zip file nor a Python file.", name=path.name))
    return _within_limits(path.name, [(path.name, path.stat().st_size, path.read_bytes)])


def files_in_zip(source: Path | IO[bytes], name: str) -> Files:
    try:
        with zipfile.ZipFile(source) as archive:
            members = ((_name_of(one), one) for one in archive.infolist() if not one.is_dir())
            kept = ((path, one.file_size, partial(archive.read, one)) for path, one in members if _is_kept(path))
            return _within_limits(name, kept)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise UsageError(
            t("{name} is a damaged or locked zip file. Make it again, with no password.", name=name)
        ) from None


def _name_of(member: zipfile.ZipInfo) -> str:
    """Windows writes the names in the user's own encoding."""
    name = member.filename if member.flag_bits & _NAMES_ARE_UTF_8 else decode(member.filename.encode("cp437"))
    return name.replace("\\", "/")


def _is_kept(name: str) -> bool:
    parts = name.split("/")
    return all(parts) and not any(_LEFT_OUT.fullmatch(part) or re.search(r'[:*?"<>|\0-\x1f]', part) for part in parts)


def _walk(folder: Path) -> Iterable[tuple[str, Path]]:
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if _is_kept(name) and not Path(top, name).is_symlink()]
        for file in (Path(top, name) for name in sorted(names) if _is_kept(name)):
            if file.is_file() and not file.is_symlink():
                yield file.relative_to(folder).as_posix(), file


def _within_limits(name: str, found: Iterable[tuple[str, int, Callable[[], bytes]]]) -> Files:
    """A folder that only wraps all the rest is taken off."""
    files, room = dict[str, bytes](), MAX_BYTES
    for path, size, read in found:
        if (room := room - size) < 0 or len(files) == MAX_FILES:
            limits = {"size": MAX_BYTES // 10**6, "count": MAX_FILES}
            raise UsageError(t("{name} has over {size} MB or {count} files. Leave some out.", name=name, **limits))
        files[path] = read()
    while files and all("/" in path for path in files) and len({path.partition("/")[0] for path in files}) == 1:
        files = {path.partition("/")[2]: data for path, data in files.items()}
    return files
