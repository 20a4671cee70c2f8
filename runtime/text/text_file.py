"""Reading a text file that the user named, in whatever encoding it was saved."""

import gzip
import re
import zlib
from pathlib import Path

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.decoding import decode

MAX_BYTES = 100_000_000


def read_text(path: Path, most_bytes: int = MAX_BYTES) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:  # as data sets are published
            data = file.read(most_bytes + 1)
        if len(data) > most_bytes:
            raise UsageError(t("{path} is over {limit} MB. Split it.", path=path, limit=most_bytes // 10**6))
        return decode(data)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(
            t(
                "Cannot read {path} ({reason}). Check the path.",
                path=path,
                reason=getattr(error, "strerror", None) or error,
            )
        ) from None


def unfenced(text: str) -> str:
    """Data that was copied from a chat often still has its Markdown code fence, and a sentence before or after that.

    Lines keep their numbers.
    """
    if opening := re.match(r"\s*(?:[^\n{\[=\t\"]{1,200}[:：.。]\s*\n)?(```+|~~~+)[^\n`]*(?=\n)", text):
        inside = text[opening.end() :]
        return "\n" * opening[0].count("\n") + (inside.rpartition(f"\n{opening[1]}")[0] or inside)
    return text
