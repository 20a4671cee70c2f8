"""How the user starts the program. In a clone there may be no `playground` command."""

import os
import re
import sys
from pathlib import Path


def as_started(command: str) -> str:
    """A `playground ...` command, in the form that works where this process was started."""
    if "UV_RUN_RECURSION_DEPTH" in os.environ:
        return f"uv run {command}"
    if Path(sys.argv[0]).name == "main.py":
        return f"python {sys.argv[0]}{command.removeprefix('playground')}"
    return command


def as_typed(path: Path) -> str:
    return str(path) if re.fullmatch(r"[\w./-]+", str(path)) else f'"{path}"'
