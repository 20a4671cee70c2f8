"""A line of a trace. The terminal and the pages each have their own way to show its tone."""

from dataclasses import dataclass
from typing import Literal

from runtime.events import Json
from runtime.text.citations import place_of

Tone = Literal[
    "plain", "quiet", "heading", "thought", "action", "good", "bad", "repair", "notice", "source", "program", "drawing"
]


@dataclass(frozen=True)
class Line:
    label: str
    text: str
    tone: Tone = "plain"


def source_line(passage: Json) -> str:
    return f"[{passage['number']}] {place_of(passage)}"
