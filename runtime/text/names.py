"""The names that users give to sessions and other stored things."""

import hashlib
import re
import unicodedata

from runtime.errors import UsageError
from runtime.i18n import t


def checked_name(name: str) -> str:
    """Names are kept this plain so that one can never be taken for a path."""
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name) or ".." in name:
        raise UsageError(
            t(
                "{name} cannot be a name. Use up to 64 letters and digits, with - _ . or spaces between them.",
                name=repr(name[:80]),
            )
        )
    return name


def folder_name(name: str) -> str:
    """The digest keeps Work and work apart where file names ignore case."""
    return re.sub(r"\W", "_", name[:32]) + "-" + hashlib.sha256(name.encode()).hexdigest()[:10]


def listed_names(typed: str) -> list[str]:
    """Names as people list them: with English or Chinese commas, or spaces."""
    return list(dict.fromkeys(re.findall(r"[^,，、\s]+", typed)))
