"""Reading CSV as spreadsheets save it: with commas, semicolons or tabs, depending on the region."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice

from runtime.secrets import safe

_DECLARED = re.compile(r'"?sep=(.)"?\n')


class UnclosedQuote(csv.Error):
    def __init__(self, line: int) -> None:
        self.line = line


def read_rows(text: str, *, quotes: bool = True) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its last line. Raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    declared, delimiter = _DECLARED.match(text), delimiter_of(text)
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True, quotechar='"' if quotes else None)
    lines = io.StringIO(text).readlines()
    reader, rows, first = read(lines), [], 0
    for row in reader:
        if reader.line_num > first + 1:  # a cell with line breaks, or a stray quote that has swallowed the next rows
            try:
                list(read((re.sub('" +', '"', line) for line in lines[first : reader.line_num]), strict=True))
            except csv.Error:
                raise UnclosedQuote(first + 1) from None
        rows.append((reader.line_num, [cell.strip() for cell in row]))
        first = reader.line_num
    return [(line, row) for line, row in rows[bool(declared) :] if any(row)]


def delimiter_of(text: str) -> str:
    declared = _DECLARED.match(text)
    return declared[1] if declared else max(",;\t", key=lambda candidate: _regularity(text, candidate))


def _regularity(text: str, delimiter: str) -> tuple[int, bool, int]:
    """How many of the first rows have the same number of cells, more than one. Tabs win a tie, since prose has none."""
    widths = Counter(len(row) for row in islice(csv.reader(io.StringIO(text), delimiter=delimiter), 50))
    return max(((rows, delimiter == "\t", width) for width, rows in widths.items() if width > 1), default=(0, False, 0))


def as_csv(lines: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows([_cell(value) for value in line] for line in lines)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{4 if abs(value) >= 0.01 else 8}f}".rstrip("0").rstrip(".")
    text = "" if value is None else safe(value)
    return f"'{text}" if re.match(r"\s*[-+=@＝＋－＠]", text) else text  # or a spreadsheet would run it as a formula
