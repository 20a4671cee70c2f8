"""Reading JSON as models write it: fenced, wrapped in prose, encoded twice or slightly broken."""

import json
import re
from typing import Any, NoReturn

from runtime.text.json_comments import STRING, without_comments
from runtime.text.strings import well_formed

MAX_REPAIR_CHARACTERS = 50_000
MAX_DEPTH = 50
_FENCED = re.compile(r"```[\w-]*(.*)```", re.DOTALL)
_MAX_WRAPPINGS = 5
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|[bfnrt])?")
_DECIMAL = re.compile(r"(?<![0-9.])(?:[0-9]*\.[0-9]+(?:e[+-]?[0-9]+)?|[0-9]+e[+-]?[0-9]+)", re.IGNORECASE)
_PUNCTUATION = re.compile(r"""[][{}\s,:"'`“”‘’，：]""")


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
    strings = list(re.finditer(STRING, text, re.DOTALL))
    is_open = bool(strings) and not strings[-1]["closed"]
    return is_open and not text.rstrip('`"\n ').endswith("}")


def _repaired(text: str) -> Any:
    closed = text[: text.rfind("}" if text[0] == "{" else "]") + 1]  # what follows is prose
    if (value := strict(closed)) is not None or len(text) > MAX_REPAIR_CHARACTERS:
        return value
    if value := strict(without_comments(closed)) or _several(closed):
        return value
    if re.search(rf"(?:[{{\[]\s*){{{MAX_DEPTH}}}", text):
        return None

    import json_repair

    try:
        written = well_formed(json.dumps(json_repair.loads(text), ensure_ascii=False))
    except (ValueError, RecursionError):
        return None
    if _substance(written) not in (_substance(closed), _substance(text)):
        return None  # only punctuation may change, and the library would read {"expression": 12 * 34} as 12
    return strict(written) or None


def _several(text: str) -> Any:
    """Objects that follow one another are a list, unless they only repeat the first."""
    with_commas = re.sub(rf"{STRING}|(?P<joint>}}\s*{{)", lambda found: "},{" if found["joint"] else found[0], text)
    values = strict(f"[{with_commas}]")
    return values[0] if values and values.count(values[0]) == len(values) else values


def _substance(text: str) -> str:
    """What it says, however its escapes, decimals, constants and punctuation are spelled."""
    text = well_formed(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else "", text))
    text = _DECIMAL.sub(lambda number: str(float(number[0])), text)
    return _PUNCTUATION.sub("", text).lower().replace("none", "null")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _is_plain(value: Any, depth: int) -> bool:
    """Shallow enough, and free of what cannot be written back: stray surrogates and infinities."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return depth > 0 and all(_is_plain(item, depth - 1) for item in value)
    return well_formed(value) == value if isinstance(value, str) else value not in (float("inf"), float("-inf"))
