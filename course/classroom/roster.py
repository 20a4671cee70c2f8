"""Reading the list of a class, as a spreadsheet or a school's system saves it."""

import csv
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from course.classroom.accounts import Spending, tidy_name
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.json_lines import bad_line
from runtime.text.records import check_is_no_workbook
from runtime.text.spreadsheet import UnclosedQuote, read_rows
from runtime.text.strings import as_keyword
from runtime.text.text_file import read_text

MAX_PEOPLE = 5000
_HEADINGS = {
    "name": "name|fullname|student|studentname|姓名|名字|学生|學生|学生姓名|學生姓名",
    "first": "firstname|givenname|名",
    "last": "lastname|surname|familyname|姓",
    "id": "id|studentid|studentnumber|idnumber|学号|學號|email|emailaddress|邮箱|電子郵件",
    "max_cost": "maxcost",
    "max_tokens": "maxtokens",
}


def read_roster(path: Path, usual: Spending) -> list[tuple[str, Spending]]:
    """Two people of the same name are told apart by their ids."""
    check_is_no_workbook(path)
    try:
        lines = read_rows(read_text(path))
    except (UnclosedQuote, csv.Error):
        raise UsageError(t("{path} has a quote that is never closed. Close or remove it.", path=path)) from None
    columns, lines = _columns_and_people(path, [(line, row) for line, row in lines if re.search(r"\w", "".join(row))])
    if not 0 < len(lines) <= MAX_PEOPLE:
        raise UsageError(t("{path} must list 1 to {limit} people.", path=path, limit=MAX_PEOPLE))
    records = [
        (line, {field: "".join(row[place : place + 1]) for field, place in columns.items()}) for line, row in lines
    ]
    names = Counter(_name_in(record).casefold() for _, record in records)
    people: dict[str, tuple[str, Spending]] = {}
    lacks_an_id = ["id" in record and not record["id"] for _, record in records]
    if len(records) > 2 and lacks_an_id[-1] and sum(lacks_an_id) == 1:
        raise bad_line(path, records[-1][0], ValueError(t("only this line has no id; delete it if it is a total")))
    for line, record in records:
        try:
            name = _name_in(record)
            name = tidy_name(f"{name} ({record['id']})" if names[name.casefold()] > 1 and record.get("id") else name)
            if name.casefold() in people:
                raise ValueError(t("{name} is listed twice; add a column called id", name=name))
            people[name.casefold()] = name, _budget_in(record, usual)
        except (ValueError, UsageError) as error:
            raise bad_line(path, line, ValueError(str(error).rstrip(".。"))) from None
    return list(people.values())


def _columns_and_people(
    path: Path, lines: list[tuple[int, list[str]]]
) -> tuple[dict[str, int], list[tuple[int, list[str]]]]:
    """A title may stand above the headings. One column alone needs no heading."""
    for index, (_, row) in enumerate(lines):
        plain = [re.sub(r"[\W_]", "", as_keyword(cell)) for cell in row]
        found = {
            field: place
            for field, words in _HEADINGS.items()
            for place, cell in reversed([*enumerate(plain)])
            if cell in words.split("|")
        }
        if "name" in found or {"first", "last"} <= found.keys():
            return found, [(line, one) for line, one in lines[index + 1 :] if one != row]
    if any(any(row[1:]) for _, row in lines):
        raise UsageError(t("{path} needs a column with the heading name.", path=path))
    return {"name": 0}, lines


def _name_in(record: dict[str, str]) -> str:
    first, last = record.get("first", ""), record.get("last", "")
    is_chinese = re.fullmatch("[\u3400-\u9fff]+", last + first)
    return " ".join((record.get("name") or (last + first if is_chinese else f"{first} {last}")).split())


def _budget_in(record: dict[str, str], usual: Spending) -> Spending:
    cost, tokens = record.get("max_cost"), record.get("max_tokens")
    if cost and not re.fullmatch(r"\d{1,9}(\.\d+|,\d\d?)?", cost):
        raise ValueError(t("{field} is not a plain number", field="max_cost"))
    if tokens and not re.fullmatch(r"\d{1,12}|\d{1,3}([,. ]\d{3}){1,3}", tokens):
        raise ValueError(t("{field} is not a plain number", field="max_tokens"))
    usual = replace(usual, max_cost=float(cost.replace(",", "."))) if cost else usual
    return replace(usual, max_tokens=int(re.sub(r"\D", "", tokens))) if tokens else usual
