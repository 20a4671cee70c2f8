"""A workbook's cell as it is shown. openpyxl does not apply a cell's format, and Excelize does."""

import operator
import re
import threading
from contextlib import suppress
from datetime import datetime, time
from typing import Any

_BY_THE_READERS_REGION = ("mm-dd-yy", "m/d/yy h:mm")  # Excel shows these two as the computer's settings say
# Chinese Excel saves these formats as a number alone, which openpyxl does not know.
_CHINESE_FORMATS = {
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    **dict.fromkeys((32, 34, 55), 'h"时"mm"分"'),
    **dict.fromkeys((33, 35, 56), 'h"时"mm"分"ss"秒"'),
    30: "m-d-yy",
    31: 'yyyy"年"m"月"d"日"',
}
_SECTION = re.compile(r'((?:"[^"]*"|\\.|[^;])*)(?:;|$)')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">=": operator.ge, ">": operator.gt}
_one_at_a_time = threading.Lock()


class CellFormats:
    """Each value is put into a scratch workbook of one cell."""

    def __init__(self) -> None:
        self._styles: dict[str, int] = {}
        self._scratch: Any = None

    def shown(self, cell: Any) -> str:
        """A date is followed by its ISO form, since 3/4/24 means different days in different countries."""
        from openpyxl.utils.datetime import from_excel, to_excel

        if (value := cell.value) is None or isinstance(value, str | bool):
            return "" if value is None else str(value).upper() if isinstance(value, bool) else value
        form = cell.number_format or "General"
        if form == "General" and (chinese := _CHINESE_FORMATS.get(cell.style_array.numFmtId)):
            with suppress(OverflowError, ValueError, TypeError):
                value, form = from_excel(value, cell.parent.parent.epoch), chinese
        if isinstance(value, int | float):
            return self._number(form, value)
        is_day = isinstance(value, datetime) and value.time() == time()
        iso = value.date().isoformat() if is_day else str(value)
        if form in _BY_THE_READERS_REGION:
            return iso
        shown = self._applied(form, to_excel(value))
        return f"{shown} ({iso})" if isinstance(value, datetime) and not shown.startswith(iso[:10]) else shown

    def _number(self, form: str, number: float) -> str:
        section, is_for_negatives = _section_for(form, number)
        value = abs(number) if is_for_negatives else number
        if section in ("General", "@"):
            shown = f"{value:.15g}"
        else:
            section = re.sub(r"(?i)general", f'"{value:.15g}"', re.sub(r'("[^"]*")|!', lambda m: m[1] or "\\", section))
            is_all_words = not re.search(r"[0#?]", re.sub(r'"[^"]*"|\\.|\[[^]]*\]', "", section))
            shown = _words_of(section) if is_all_words else self._applied(section, value)
        is_told_by_colour = number < 0 and re.search(r"\d", shown) and not re.search("[-−(（▲△]", shown)
        return f"-{shown}" if is_told_by_colour else shown

    def _applied(self, form: str, number: float) -> str:
        import excelize

        with _one_at_a_time, suppress(RuntimeError):  # it does not know the format
            self._scratch = self._scratch or excelize.new_file()
            if form not in self._styles:
                self._styles[form] = self._scratch.new_style(excelize.Style(custom_num_fmt=form[:255]))
            self._scratch.set_cell_default("Sheet1", "A1", repr(number))
            self._scratch.set_cell_style("Sheet1", "A1", "A1", self._styles[form])
            return str(self._scratch.get_cell_value("Sheet1", "A1")).strip()
        return f"{number:.15g}"

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()


def _section_for(form: str, number: float) -> tuple[str, bool]:
    """A format has a section for positive numbers, negative ones and zero, or for conditions. Excelize can err."""
    sections = _SECTION.findall(form)[: 3 if form.endswith(";") else -1][:3]
    if not _CONDITION.search(form):
        index = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
        return sections[index], index == 1
    for section in sections:
        if not (found := _CONDITION.search(section)) or _TESTS[found[1]](number, float(found[2])):
            return _CONDITION.sub("", section) or "General", bool(found and "<" in found[1] and float(found[2]) <= 0)
    return "General", False


def _words_of(section: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)|\[[^]]*\]|[_*].', lambda found: found[1] or found[2] or "", section).strip()
