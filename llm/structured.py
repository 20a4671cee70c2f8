"""Reading a reply that should be JSON of a given shape."""

import json
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from llm.backends.base import Unusable
from llm.repairs.lenient_json import lenient
from runtime.i18n import t

Shape = TypeVar("Shape", bound=BaseModel)


def if_it_fits(shape: type[Shape], text: str) -> Shape | None:
    with suppress(Unusable):
        return parse(shape, text)
    return None


def parse(shape: type[Shape], text: str) -> Shape:
    value = lenient(text)
    if isinstance(value, list) and len(shape.model_fields) == 1:
        value = dict.fromkeys(shape.model_fields, value)  # a bare list can only mean the one field
    try:
        return shape.model_validate_json(json.dumps(value))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'JSON'}: {e['msg']}" for e in error.errors()[:3])
        raise Unusable(
            t("the reply was not the JSON that was asked for ({problems})", problems=problems),
            f"That reply does not fit the form: {problems}. Reply with the corrected JSON object alone.",
        ) from None
