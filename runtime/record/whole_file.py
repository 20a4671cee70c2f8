"""Writing a file so that a kill leaves either the old one or the new one."""

import os
import threading
from pathlib import Path

_one_at_a_time = threading.Lock()  # the draft's name is fixed, so that the next write clears away what a kill has left


def write_whole(path: Path, data: bytes) -> None:
    """Only its owner may read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _one_at_a_time:
        (draft := path.with_name(f"{path.name}.part")).unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
