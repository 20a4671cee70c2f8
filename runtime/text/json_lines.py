"""Reading a user's JSON Lines file, whole or not at all."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.json_comments import without_comments
from runtime.text.strings import well_formed
from runtime.text.text_file import read_text, unfenced

Record = TypeVar("Record", bound=BaseModel)


def read_json_lines(path: Path, shape: type[Record]) -> list[Record]:
    records = []
    for line, value in json_objects(path, unfenced(read_text(path))):
        try:
            records.append(shape.model_validate(value))
        except (ValueError, RecursionError) as error:
            raise bad_line(path, line, error) from None
    return records


def json_objects(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """One object a line, with that line's number. Objects spread over lines, or in one JSON list, are read too."""
    text, decoder = without_comments(well_formed(text)), json.JSONDecoder()
    in_list = text.lstrip().startswith("[") and text.rstrip().endswith("]")
    position, end = (text.index("[") + 1, text.rindex("]")) if in_list else (0, len(text))
    line, counted_to, is_empty = 1, 0, True
    while position < end:
        if text[position].isspace() or text[position] in ",\ufeff\x1a":
            position += 1
            continue
        line, counted_to, is_empty = line + text.count("\n", counted_to, position), position, False
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and not text[position:].partition("\n")[0].strip("{ "):
                line = error.lineno  # the object is spread over lines, so say which of them
            raise bad_line(path, line, error) from None
        yield line, value
    if is_empty:
        raise UsageError(t("{path} has no entries. Write one JSON object on each line.", path=path))


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(name for name in problem["loc"] if isinstance(name, str) and name.isidentifier())
    return ": ".join([*filter(None, [where]), problem["msg"].removeprefix("Value error, ")])


def bad_line(path: Path, line: int, error: Exception) -> UsageError:
    """A plain `ValueError` gives the reason in its own words."""
    if isinstance(error, ValidationError):
        reason = first_problem(error)
    elif type(error) is ValueError and error.args:
        reason = str(error)
    else:
        reason = t("it is not a JSON object; check its commas, use straight quotes, and double each backslash")
    return UsageError(t("{path}, line {line}: {reason}. Correct that line.", path=path, line=line, reason=reason))
