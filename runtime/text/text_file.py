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
    """Data that was copied from a chat often still has its Markdown code fence, and a sentence before or after that.

    Lines keep their numbers.
    """
    if opening := re.match(r"\s*(?:[^\n{\[=\t\"]{1,200}[:：.。]\s*\n)?(```+|~~~+)[^\n`]*(?=\n)", text):
        inside = text[opening.end() :]
        return "\n" * opening[0].count("\n") + (inside.rpartition(f"\n{opening[1]}")[0] or inside)
    return text
