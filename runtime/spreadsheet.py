"""Reading CSV as spreadsheets save it: with commas, semicolons or tabs, depending on the region."""

import csv
import io
import re
from collections import Counter
from itertools import islice


def read_rows(text: str) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its last line. Raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    declared = re.match(r'"?sep=(.)"?\n', text)
    delimiter = declared[1] if declared else max(",;\t", key=lambda candidate: _regularity(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return [(line, row) for line, row in rows[bool(declared) :] if any(row)]


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the same number of cells, more than one; and that number."""
    widths = Counter(len(row) for row in islice(csv.reader(io.StringIO(text), delimiter=delimiter), 50))
    return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
