"""Reading JSON as models write it: fenced, wrapped in prose, encoded twice or slightly broken."""

import json
import re
from typing import Any, NoReturn

from runtime.text import well_formed

MAX_REPAIR_CHARACTERS = 50_000
MAX_DEPTH = 50
_FENCED = re.compile(r"```[\w-]*(.*)```", re.DOTALL)


def strict(text: str) -> Any:
    """The value of `text` if it is JSON as it stands, else None."""
    try:
        value = json.loads(text, parse_constant=_refuse)
        return value if _is_plain(value, MAX_DEPTH) else None
    except (ValueError, RecursionError):
        return None


def lenient(text: str) -> Any:
    """The object or list that `text` was meant to be, else None."""
    value = strict(text)
    if isinstance(value, str):
        return lenient(value)
    if value is None and (fenced := _FENCED.fullmatch(text.strip())):
        return lenient(fenced[1])
    if value is None and (opening := re.search(r"[{\[]", text)):
        start = text.find("{") if "{" in text and opening.start() > 0 else opening.start()
        value = _repaired(text[start:])
    return value if isinstance(value, dict | list) else None


def _repaired(text: str) -> Any:
    closing = text.rfind("}" if text[0] == "{" else "]")
    if (value := strict(text[: closing + 1])) is not None or len(text) > MAX_REPAIR_CHARACTERS:
        return value

    import json_repair

    try:
        return strict(well_formed(json.dumps(json_repair.loads(text), ensure_ascii=False))) or None
    except (ValueError, RecursionError):
        return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _is_plain(value: Any, depth: int) -> bool:
    """Shallow enough, and free of what cannot be written back: stray surrogates and infinities."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return depth > 0 and all(_is_plain(item, depth - 1) for item in value)
    return well_formed(value) == value if isinstance(value, str) else value not in (float("inf"), float("-inf"))
