"""Reading a user's table of questions, saved as JSON Lines or as a spreadsheet's CSV."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.text.json_lines import bad_line, json_objects
from runtime.text.spreadsheet import UnclosedQuote, delimiter_of, read_rows
from runtime.text.text_file import read_text, unfenced

Names = Mapping[str, Sequence[str]]  # each field, and what else people call it

QUESTION = ("questions", "task", "query", "问题", "問題", "题目", "題目")


class Cells(dict[str, object]):
    """A row of a CSV file. Where the cells are separated by semicolons, a comma in a number is its decimal point."""

    has_decimal_commas = False
    columns: Sequence[str] = ()  # also those whose cell is empty


def read_records(path: Path, names: Names) -> Iterator[tuple[int, Json]]:
    """Each record with its line. Fields get their proper names, and empty ones are left out."""
    check_is_no_workbook(path)
    text, suffix = unfenced(read_text(path)), path.suffix.lower()
    if suffix not in (".jsonl", ".json") and (suffix == ".csv" or text.lstrip()[:1] not in "{["):
        yield from _from_csv(path, text, names)
        return
    for line, record in json_objects(path, text):
        if not isinstance(record, dict):
            raise bad_line(path, line, ValueError())
        named = zip(_proper(list(record), names), record.values(), strict=True)
        yield line, {name: value for name, value in named if value not in (None, "")}


def check_is_no_workbook(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UsageError(t("{path} is a workbook. Save its sheet as CSV, and give that.", path=path))


def as_list(given: object) -> list[object]:
    """A list in JSON; in a cell, a JSON list or values with | between them."""
    if not isinstance(given, str):
        return given if isinstance(given, list) else [given]
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(given), list):
            return listed
    return [one for one in re.split("[|｜]", given) if one.strip()]


def _proper(written: Sequence[str], names: Names) -> list[str]:
    """Where two columns could be one field, it is the one with the earlier spelling."""
    plain, proper = [name.casefold().strip("\ufeff :：*") for name in written], list(written)
    for name, others in names.items():
        if found := next((spelling for spelling in (name.casefold(), *others) if spelling in plain), None):
            proper[plain.index(found)] = name
    return proper


def _from_csv(path: Path, text: str, names: Names) -> Iterator[tuple[int, Json]]:
    try:
        rows = read_rows(text)
    except UnclosedQuote as error:
        raise UsageError(
            t("{path}, line {line}: a quote is never closed. Close or remove it.", path=path, line=error.line)
        ) from None
    except csv.Error as error:
        raise UsageError(t("Cannot read {path} ({reason}). Fix or remove it.", path=path, reason=error)) from None

    def is_header(row: list[str]) -> bool:
        proper = _proper(row, names)
        return any(name in proper and name in names for name in ("question", "turns")) and sum(map(bool, proper)) > 1

    start = next((index for index, (_, row) in enumerate(rows[:-1]) if is_header(row)), None)
    if start is None:
        raise UsageError(
            t(
                "{path} needs a header row with question and {field}, and tasks below it.",
                path=path,
                field="answer" if "answer" in names else "source",
            )
        )
    header = rows[start][1]
    columns, has_decimal_commas = _proper(header, names), delimiter_of(text) == ";"
    for line, row in rows[start + 1 :]:
        if any(row[len(header) :]):
            problem = t(
                "{path}, line {line}: more cells than the header. Put text with commas in quotes.", path=path, line=line
            )
            raise UsageError(problem)
        if row != header:
            cells = Cells(
                (name, cell) for name, cell in reversed(list(zip(columns, row, strict=False))) if name and cell
            )
            cells.has_decimal_commas, cells.columns = has_decimal_commas, columns
            yield line, cells
