"""The shapes that messages, tools and passages must have in a run file, for the commands that show it."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic import Json as JsonText

from runtime.events import Json


class _Shape(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Function(_Shape):
    name: str


class _CalledFunction(_Function):
    arguments: JsonText[Json]


class _Call(_Shape):
    id: Any
    function: _CalledFunction


class _Message(_Shape):
    tool_calls: list[_Call] | None = None


class _Tool(_Shape):
    function: _Function


class _Passage(_Shape):
    number: int
    source: str
    text: str
    heading: str | None = None


# What went over the wire is kept as it came, however broken.
_SHAPES: dict[tuple[str, str], type[_Shape]] = {
    ("model_request", "messages"): _Message,
    ("model_request", "tools"): _Tool,
    ("model_reply", "message"): _Message,
    ("retrieved", "items"): _Passage,
}


def check_values(event: str, field: str, values: Sequence[Json]) -> None:
    """Raises ValueError."""
    if shape := _SHAPES.get((event, field)):
        for value in values:
            shape.model_validate(value)
