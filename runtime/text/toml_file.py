"""Reading a TOML file that a person wrote, and saying plainly what is wrong with it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runtime.i18n import t
from runtime.text.text_file import read_text, unfenced

MAX_BYTES = 1_000_000
_ENDLESS_KEY = re.compile(r"^[ \t\[]*+(?:[\w\"' -]++\.){100}[^\n=\]]*+[=\]]", re.MULTILINE)


def read_toml(path: Path) -> dict[str, Any]:
    """Raises ValueError if it is not TOML."""
    text = unfenced(read_text(path, MAX_BYTES))
    try:
        if _ENDLESS_KEY.search(text):  # tomllib would take minutes over it
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError(t("it is nested 100 levels deep or more")) from None
    except ValueError as error:
        if re.search(r"[=\[] *“", text):
            raise ValueError(t("it has curly quotes; use straight ones")) from None
        if re.search("hex value|Unescaped", str(error)):
            raise ValueError(f"{error}; " + t("put a text with backslashes in single quotes")) from None
        raise


def reason_of(error: ValueError) -> str:
    """For a value that does not fit its pydantic model, this names the key."""
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"][:20])
    return ": ".join(filter(None, [where, problem["msg"].removeprefix("Value error, ")]))
