"""Reading a text file that the user named, in whatever encoding it was saved."""

import re
from pathlib import Path

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.decoding import decode

MAX_BYTES = 100_000_000


def read_text(path: Path, most_bytes: int = MAX_BYTES) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise UsageError(t("{path} is over {limit} MB. Split it.", path=path, limit=most_bytes // 10**6))
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(
            t("Cannot read {path} ({reason}). Check the path.", path=path, reason=error.strerror)
        ) from None


def unfenced(text: str) -> str:
    """Data that was copied from a chat often still has a Markdown code fence around it. Lines keep their numbers."""
    if opening := re.match(r"\s*(```+|~~~+)[\w -]*(?=\n)", text):
        return "\n" * opening[0].count("\n") + text[opening.end() :].rstrip().removesuffix(opening[1])
    return text
