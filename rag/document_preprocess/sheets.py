"""CSV files and workbooks, as Markdown tables."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

from runtime.text.spreadsheet import UnclosedQuote, read_rows

_MOST_TITLE_ROWS = 5


def csv_table(text: str) -> Iterator[str]:
    try:
        rows = read_rows(text)
    except UnclosedQuote:  # so quotes are just text in this file
        rows = read_rows(text, quotes=False)
    return _table(row for _, row in rows)


def workbook_tables(data: bytes) -> Iterator[str]:
    """MarkItDown's own way, through pandas, would turn the text NA into nothing, and 00123 into 123."""
    import openpyxl

    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        if not book.sheetnames:
            raise ValueError("Strict Open XML is not supported")
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state != "veryHidden"):
            sheet.reset_dimensions()  # some programs declare far more, or fewer, cells than there are
            lines = _table(map(_as_shown, row) for row in sheet.iter_rows())
            if first := next(lines, None):
                yield f"\n## {sheet.title}\n{first}"
                yield from lines


def _as_shown(cell: Any) -> str:
    value, form = cell.value, cell.number_format or ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) in (int, float) and form.endswith("0%"):
        return f"{value * 100:.13g}%"
    if type(value) is int and re.fullmatch("00+", form):
        return str(value).zfill(len(form))
    return "" if value is None else str(value)


def _table(cells: Iterable[Iterable[str]]) -> Iterator[str]:
    """Its lines. Empty columns are left out, and a title above the column names stays above the table."""
    filled = ({column: cell for column, cell in enumerate(row) if cell.strip()} for row in cells)
    rows = list(filter(None, filled))
    head = _title_rows(rows)
    for title in rows[:head]:
        yield " ".join(title.values()) + "\n"
    columns = sorted(set().union(*rows[head:]))
    for number, row in enumerate(rows[head:]):
        yield _line(row.get(column, "") for column in columns)
        if number == 0:
            yield _line("---" for _ in columns)


def _title_rows(rows: list[dict[int, str]]) -> int:
    """How many rows have just one cell, at the left, above a table of several columns."""
    for count, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        if len(row) > 1:
            is_table = 2 * sum(len(later) > 1 for later in rows[count:]) > len(rows) - count
            return count if is_table and all(min(title) <= min(row) for title in rows[:count]) else 0
    return 0


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
