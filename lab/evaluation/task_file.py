"""Reading the tasks of an evaluation: JSON Lines, or CSV as a spreadsheet saves it."""

import csv
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError, model_validator

from lab.scoring import Scorer, expected_number
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.json_lines import bad_line, read_json_lines
from runtime.text.spreadsheet import UnclosedQuote, read_rows
from runtime.text.strings import as_choice
from runtime.text.text_file import read_text

SUITES = Path(__file__).parent / "suites"
MAX_TASKS = 10_000
_ROUNDED = re.compile(r"-?\d[.,]\d{5}E\+1[1-4]")  # how Excel saves a whole number of 12 to 15 digits
_COLUMNS = {
    "question": ("question", "questions", "task", "问题", "問題", "题目", "題目"),
    "answer": ("answer", "answers", "expected", "答案"),
    "id": ("id", "编号", "編號"),
    "scorer": ("scorer",),
}


def _as_meant(given: object) -> object:
    if isinstance(given, str) and re.search("[\b\f]", given):  # what JSON makes of \frac and \begin
        raise ValueError(t("a backslash has to be doubled in JSON"))
    return str(given).lower() if isinstance(given, bool) else given


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100_000), BeforeValidator(_as_meant)
]


class Task(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    id: Annotated[str, BeforeValidator(lambda given: "" if given is None else given)] = ""
    question: Text
    answer: Text
    scorer: Annotated[Scorer | None, BeforeValidator(as_choice)] = None  # None: judged from the answer

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.scorer == "number" and expected_number(self.answer) is None:
            raise ValueError(t("the scorer is number, but the answer is not one"))
        return self


def read_tasks(name: str) -> list[Task]:
    """`name` is a file, or one of the suites that come with the playground."""
    path = Path(name)
    if not path.exists() and (suite := SUITES / f"{path.name}.jsonl").is_file():
        path = suite
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UsageError(t("{path} is a workbook. Save its sheet as CSV, and give that.", path=path))
    text = read_text(path)
    is_json = path.suffix.lower() in (".jsonl", ".json") or (
        path.suffix.lower() != ".csv" and text.lstrip()[:1] in "{["
    )
    tasks = read_json_lines(path, Task) if is_json else _from_csv(path, text)
    if len(tasks) > MAX_TASKS:
        raise UsageError(t("{path} has over {limit} tasks. Split it.", path=path, limit=MAX_TASKS))
    return [task.model_copy(update={"id": task.id or str(number)}) for number, task in enumerate(tasks, 1)]


def _from_csv(path: Path, text: str) -> list[Task]:
    try:
        rows = read_rows(text)
    except UnclosedQuote as error:
        raise UsageError(
            t("{path}, line {line}: a quote is never closed. Close or remove it.", path=path, line=error.line)
        ) from None
    except csv.Error as error:
        raise UsageError(t("Cannot read {path} ({reason}). Fix or remove it.", path=path, reason=error)) from None
    header = next(
        (index for index, (_, row) in enumerate(rows) if {"question", "answer"} <= _columns(row).keys()), None
    )
    if header is None or header == len(rows) - 1:
        raise UsageError(t("{path} needs a header row with question and answer, and tasks below it.", path=path))
    names = rows[header][1]
    columns, tasks = _columns(names), []
    for line, row in rows[header + 1 :]:
        if any(row[len(names) :]):
            raise UsageError(
                t(
                    "{path}, line {line}: more cells than the header. Put text with commas in quotes.",
                    path=path,
                    line=line,
                )
            )
        cells = {name: row[index] for name, index in columns.items() if index < len(row) and row[index]}
        if _ROUNDED.fullmatch(cells.get("answer", "")):
            raise UsageError(
                t(
                    "{path}, line {line}: a spreadsheet has rounded the answer. Format its column as text.",
                    path=path,
                    line=line,
                )
            )
        try:
            tasks += [] if row == names else [Task.model_validate(cells)]
        except ValidationError as error:
            raise bad_line(path, line, error) from None
    return tasks


def _columns(row: list[str]) -> dict[str, int]:
    cells = [cell.casefold().strip("\ufeff :：*") for cell in row]
    return {name: cells.index(found) for name, ways in _COLUMNS.items() for found in reversed(ways) if found in cells}
