"""Messages that a person has reworded. The agent keeps its own list, so later requests are changed too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from lab.replay.calls import Call
from runtime.context import RunContext
from runtime.events import Edited, Json, ModelRequest
from runtime.text.strings import well_formed


class Rewordings:
    def __init__(self) -> None:
        self._changes: list[tuple[int, Json, str]] = []  # the message's position, the message, and its new text

    @classmethod
    def of(cls, call: Call) -> Self:
        """Those that a recorded call was sent with."""
        made = cls()
        edits = [edit.value for edit in call.all(Edited) if edit.part == "message" and isinstance(edit.value, dict)]
        if isinstance(call.request, ModelRequest):
            made.add(call.request, {edit["index"]: edit["text"] for edit in edits})
        return made

    def add(self, request: ModelRequest, texts: Mapping[int, str]) -> None:
        messages = dict(enumerate(request.messages))
        self._changes += [(index, messages[index], well_formed(texts[index])) for index in texts if index in messages]

    def applied(self, request: ModelRequest, recording_in: RunContext | None = None) -> ModelRequest:
        texts = {
            index: text for index, old, text in self._changes if list(request.messages[index : index + 1]) == [old]
        }
        if not texts:
            return request
        messages = list(request.messages)
        for index, text in texts.items():
            messages[index] = messages[index] | {"content": text}
            if recording_in:
                recording_in.emit(Edited(part="message", value={"index": index, "text": text}))
        return replace(request, messages=messages)
