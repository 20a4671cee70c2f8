"""Asking for a reply that is JSON of a given shape, and reading it."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from llm.backends.base import Unusable
from llm.prompting.prompted_tools import PROMPTS
from llm.prompting.schema_text import inline_references, sketch
from llm.repairs.lenient_json import lenient
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t
from runtime.text.strings import fill

Shape = TypeVar("Shape", bound=BaseModel)


def asking_for(ctx: RunContext, schema: Json) -> str:
    """The words that ask for this form. They go into the system message, unless another message ends with them."""
    return fill(ctx.prompt_text(PROMPTS / "structured.md"), {"shape": sketch(inline_references(schema))})


def as_shaped(shape: type[Shape], text: str) -> Shape:
    """For a reply that has been taken. It can still be unfit, if it came from a recording or from a person."""
    try:
        return parse(shape, text)
    except Unusable as error:
        raise ModelError(str(error)) from None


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
