"""A workbook's cell as it is shown. openpyxl gives the value and the format, but does not put them together."""

import operator
import re
from contextlib import suppress
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

_CHINESE_DATES = {*range(27, 37), *range(50, 59)}  # Chinese Excel saves these formats as a number alone
_LITERAL = r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].'
_SECTION = re.compile(r'((?:"[^"]*"|\\.|[^;])*)(?:;|$)')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">=": operator.ge, ">": operator.gt}


def shown(cell: Any) -> str:
    """A date is in its ISO form, since 3/4/24 means different days in different countries."""
    from openpyxl.utils.datetime import from_excel

    if (value := cell.value) is None or isinstance(value, str | bool):
        return "" if value is None else str(value).upper() if isinstance(value, bool) else value
    if cell.style_array.numFmtId in _CHINESE_DATES:
        with suppress(OverflowError, ValueError, TypeError):
            value = from_excel(value, cell.parent.parent.epoch)
    if not isinstance(value, int | float):
        return value.date().isoformat() if isinstance(value, datetime) and value.time() == time() else str(value)
    section, is_for_negatives = _section_for(cell.number_format or "General", value)
    text = _applied(section, abs(value))
    has_its_own_sign = is_for_negatives and (re.search("[-−(（▲△]", text) or not re.search(r"\d", text))
    return f"-{text}" if value < 0 and not has_its_own_sign else text


def _applied(section: str, number: float) -> str:
    """A format that cannot be applied truly, such as a fraction or digits in groups, leaves the plain value."""
    masked = re.sub(_LITERAL, lambda found: "\0" * len(found[0]), section)
    places = list(re.finditer(r"(?i)general|@|[0#?.,]*[0#?][0#?.,]*", masked))
    if len(places) != 1:
        return f"{number:.15g}" if places else _words_of(section).strip()
    digits, before, after = places[0][0], section[: places[0].start()], section[places[0].end() :]
    whole, _, decimals = digits.rstrip(",").partition(".")
    value = Decimal(f"{number:.15g}").scaleb(2 * masked.count("%") - 3 * (len(digits) - len(digits.rstrip(","))))
    if digits[0] not in "Gg@":
        value = value.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP, Context(prec=400))
    width = max(1, whole.count("0")) + len(decimals) + bool(decimals)
    return f"{_words_of(before)}{value:0{width}{',' * (',' in whole)}f}{_words_of(after)}".strip()


def _section_for(form: str, number: float) -> tuple[str, bool]:
    """A format has a section for positive numbers, negative ones and zero, or for conditions."""
    sections = _SECTION.findall(form)[: 3 if form.endswith(";") else -1][:3]
    if not _CONDITION.search(form):
        index = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
        return sections[index], index == 1
    for section in sections:
        if not (found := _CONDITION.search(section)) or _TESTS[found[1]](number, float(found[2])):
            return _CONDITION.sub("", section) or "General", bool(found and "<" in found[1] and float(found[2]) <= 0)
    return "General", False


def _words_of(section: str) -> str:
    return re.sub(_LITERAL, lambda found: found[1] or found[2] or found[3] or "", section)
