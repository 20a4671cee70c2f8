"""CSV files and workbooks, as Markdown tables."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing

from rag.document_preprocess.cell_formats import shown
from runtime.i18n import t
from runtime.text.spreadsheet import UnclosedQuote, read_rows

_MOST_TITLE_ROWS = 5
_MOST_REPEATED_CELLS = 100_000
_LONGEST_REPEATED_TEXT = 200
_BARE_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')

Row = dict[int, str]  # the cells that are not empty, by column


def csv_table(text: str) -> Iterator[str]:
    try:
        rows = read_rows(text)
    except UnclosedQuote:  # so quotes are just text in this file
        rows = read_rows(text, quotes=False)
    if _is_one_column(lines := [line for line in text.split("\n") if line.strip()], [row for _, row in rows]):
        return _table(_filled(row if len(row) == 1 else [line]) for line, (_, row) in zip(lines, rows, strict=True))
    return _table(_filled(row) for _, row in rows)


def _is_one_column(lines: list[str], rows: list[list[str]]) -> bool:
    """A file of one column needs no quotes, so its commas are those of sentences and numbers. A table's stand alone."""
    if len(lines) != len(rows) or all(len(row) == 1 for row in rows):
        return False
    body = [re.sub(r'^"[^"]*"$', "", line) for line in lines[1:]]
    is_prose = not any(re.search(r"\t|[,;](?! |$|(?<=\d,)\d{3}(?!\d))", line) for line in body)
    widths = [len(row) for row in rows[1:]]
    if len(rows[0]) > 1:  # it has no header, or it is a table
        return is_prose and 1 in widths and ", " in lines[0]
    is_ragged = len(set(widths)) > 1 and 2 * max(map(widths.count, set(widths))) <= len(widths) and widths[0] > 1
    return not lines[0].startswith("sep=") and (is_prose or is_ragged)


def workbook_tables(data: bytes) -> Iterator[str]:
    """MarkItDown's own way, through pandas, would turn the text NA into nothing, and 00123 into 123."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    with closing(book):
        if not book.sheetnames:
            raise ValueError("Strict Open XML is not supported")
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state != "veryHidden"):
            sheet.reset_dimensions()  # some programs declare far more, or fewer, cells than there are
            rows = [_filled(map(shown, row)) for row in sheet.iter_rows()]
            _fill_merged_cells(rows, sheet._get_source().read())
            lines = _table(rows)
            if first := next(lines, None):
                yield f"\n## {sheet.title}\n{first}"
                yield from lines


def left_out_of_workbook(archive: zipfile.ZipFile) -> list[str]:
    sheets = (archive.read(name) for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name))
    left_out = []
    if any(map(_BARE_FORMULA.search, sheets)):
        left_out.append(t("some formulas were saved without their values; open it in Excel and save it"))
    if any(re.search(r"(?i)^xl/.*comments?\d*\.xml", name) for name in archive.namelist()):
        left_out.append(t("the comments on cells are left out"))
    return left_out


def _fill_merged_cells(rows: list[Row], sheet_xml: bytes) -> None:
    """Each row and each filled column of a merged cell gets its text. A title that spans the table is written once."""
    from openpyxl.utils import range_boundaries

    columns, room = {column for row in rows for column in row}, _MOST_REPEATED_CELLS
    for cells in re.findall(rb"""<(?:\w+:)?mergeCell +ref=["']([A-Z]+\d+:[A-Z]+\d+)""", sheet_xml):
        left, top, right, bottom = (bound - 1 for bound in range_boundaries(cells.decode()))
        if top < len(rows) and (text := rows[top].get(left)):
            is_a_title = len(rows[top]) == 1 and left == min(columns)
            across = [left] if is_a_title else [column for column in columns if left <= column <= right]
            for row in filter(None, rows[top : bottom + 1]):
                if (room := room - len(across)) < 0:
                    return
                row.update(dict.fromkeys(across, text[:_LONGEST_REPEATED_TEXT]))
                rows[top][left] = text


def _filled(cells: Iterable[str]) -> Row:
    return {column: cell for column, cell in enumerate(cells) if cell.strip()}


def _table(filled: Iterable[Row]) -> Iterator[str]:
    """Its lines. Empty columns are left out, and a title above the column names stays above the table."""
    rows = list(filter(None, filled))
    head = _title_rows(rows)
    for title in rows[:head]:
        yield " ".join(title.values()) + "\n"
    columns = sorted(set().union(*rows[head:]))
    for number, row in enumerate(rows[head:]):
        yield _line(row.get(column, "") for column in columns)
        if number == 0:
            yield _line("---" for _ in columns)


def _title_rows(rows: list[Row]) -> int:
    """How many rows have just one cell, at the left, above a table of several columns."""
    for count, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        if len(row) > 1:
            is_table = 2 * sum(len(later) > 1 for later in rows[count:]) > len(rows) - count
            return count if is_table and all(min(title) <= min(row) for title in rows[:count]) else 0
    return 0


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
