"""Changing a `.env` file without losing what the user wrote in it."""

import io
from pathlib import Path

from dotenv.parser import parse_stream

from runtime.record.whole_file import write_whole
from runtime.settings import check_readable
from runtime.sources.environment import name_in, read_env_file
from runtime.text.decoding import decode


def update_env_file(path: Path, values: dict[str, str]) -> None:
    """Set `values`, remove the empty ones, and keep every other line. Only the owner can read the result."""
    check_readable(read_env_file(path))
    old = decode(path.read_bytes()) if path.is_file() else ""
    bindings = parse_stream(io.StringIO(old))
    kept = "".join(binding.original.string for binding in bindings if name_in(binding.key or "") not in values)
    lines = [*kept.splitlines(), *(f"{name}={_quoted(value)}" for name, value in values.items() if value)]
    write_whole(path, ("\n".join(lines) + "\n").encode())


def _quoted(value: str) -> str:
    if not set(value) & set(" #'\""):
        return value
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
