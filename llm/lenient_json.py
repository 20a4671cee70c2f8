"""Reading JSON as models write it: fenced, wrapped in prose, encoded twice or slightly broken."""

import json
import re
from typing import Any, NoReturn

from runtime.json_comments import without_comments
from runtime.text import well_formed

MAX_REPAIR_CHARACTERS = 50_000
MAX_DEPTH = 50
_FENCED = re.compile(r"```[\w-]*(.*)```", re.DOTALL)
_MAX_WRAPPINGS = 5
_STRING_OR_START = re.compile(r'"(?:[^"\\]|\\.)*+(")?', re.DOTALL)


def strict(text: str) -> Any:
    """The value of `text` if it is JSON as it stands, else None."""
    try:
        value = json.loads(text, parse_constant=_refuse)
        return value if _is_plain(value, MAX_DEPTH) else None
    except (ValueError, RecursionError):
        return None


def lenient(text: str) -> Any:
    """The object or list that `text` was meant to be, else None."""
    value = None
    for _ in range(_MAX_WRAPPINGS):
        if isinstance(value := strict(text), str):
            text = value
        elif value is None and (fenced := _FENCED.fullmatch(text.strip())):
            text = fenced[1]
        else:
            break
    if value is None and (opening := re.search(r"[{\[]", text)):
        start = text.find("{") if "{" in text and opening.start() > 0 else opening.start()
        value = _repaired(text[start:])
    return value if isinstance(value, dict | list) else None


def is_cut_off(text: str) -> bool:
    """It ends inside a string. Closing that could turn "WHERE id = 123" into "WHERE id = 12"."""
    last = [*_STRING_OR_START.finditer(text)][-1:]
    return bool(last and not last[0][1]) and not text.rstrip("`\n ").endswith("}")


def _repaired(text: str) -> Any:
    closed = text[: text.rfind("}" if text[0] == "{" else "]") + 1]  # what follows is prose
    if (value := strict(closed)) is not None or len(text) > MAX_REPAIR_CHARACTERS:
        return value
    one_a_line = "[" + re.sub(r"}\s*\n\s*{", "},{", closed) + "]"
    if value := strict(without_comments(closed)) or strict(one_a_line):
        return value
    if re.search(rf"(?:[{{\[]\s*){{{MAX_DEPTH}}}", text):
        return None

    import json_repair

    try:
        written = well_formed(json.dumps(json_repair.loads(text), ensure_ascii=False))
    except (ValueError, RecursionError):
        return None
    # Only punctuation may change: the library would read {"expression": 12 * 34} as 12.
    return strict(written) or None if _substance(written) in (_substance(closed), _substance(text)) else None


def _substance(text: str) -> str:
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    text = re.sub(r"\\+[bfnrt]", "", well_formed(text))
    text = re.sub(r"(\.\d{0,20}?)0+\b", r"\1", text)  # 1.50 comes back as 1.5
    return re.sub(r"""[][{}\s\\,:"'`“”‘’，：]""", "", text).lower().replace("none", "null")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _is_plain(value: Any, depth: int) -> bool:
    """Shallow enough, and free of what cannot be written back: stray surrogates and infinities."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return depth > 0 and all(_is_plain(item, depth - 1) for item in value)
    return well_formed(value) == value if isinstance(value, str) else value not in (float("inf"), float("-inf"))
