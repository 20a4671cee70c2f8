"""Reading a user's JSON Lines file, whole or not at all."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.json_comments import without_comments
from runtime.text.strings import well_formed
from runtime.text.text_file import read_text

Record = TypeVar("Record", bound=BaseModel)


def read_json_lines(path: Path, shape: type[Record]) -> list[Record]:
    """One object a line. Objects spread over several lines, or in one JSON list, are read too."""
    text, decoder, records = without_comments(well_formed(read_text(path))), json.JSONDecoder(), []
    in_list = text.lstrip().startswith("[") and text.rstrip().endswith("]")
    position, end = (text.index("[") + 1, text.rindex("]")) if in_list else (0, len(text))
    while position < end:
        if text[position].isspace() or text[position] in ",\ufeff\x1a":
            position += 1
            continue
        try:
            value, after = decoder.raw_decode(text, position)
            records.append(shape.model_validate(value))
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and not text[position:].partition("\n")[0].strip("{ "):
                position = error.pos  # the object is spread over lines, so say which of them
            raise bad_line(path, text.count("\n", 0, position) + 1, error) from None
        position = after
    if not records:
        raise UsageError(t("{path} has no entries. Write one JSON object on each line.", path=path))
    return records


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])


def bad_line(path: Path, line: int, error: Exception) -> UsageError:
    if isinstance(error, ValidationError):
        reason = first_problem(error)
    else:
        reason = t("it is not a JSON object; check its commas, use straight quotes, and double each backslash")
    return UsageError(t("{path}, line {line}: {reason}. Correct that line.", path=path, line=line, reason=reason))
