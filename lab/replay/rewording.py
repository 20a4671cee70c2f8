"""Messages that a person has reworded. The agent keeps its own list, so later requests are changed too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self, cast

from lab.replay.calls import Call
from llm.messages import system
from runtime.context import Live, Outcome, Request, RunContext, Seam
from runtime.events import Edited, Json, ModelRequest
from runtime.text.strings import well_formed


class Rewordings:
    def __init__(self) -> None:
        self._system: tuple[list[Json], str] | None = None  # the system message, if there was one, and its new text
        self._changes: list[tuple[int, Json, str]] = []  # the message's position, the message, and its new text

    @classmethod
    def of(cls, call: Call, new_system: str | None = None) -> Self:
        """Those that a recorded call was sent with."""
        made, edits = cls(), call.all(Edited)
        if isinstance(call.request, ModelRequest):
            texts = [new_system, *(str(edit.value) for edit in edits if edit.part == "system")]
            if (text := next((text for text in texts if text is not None), None)) is not None:
                made._system = _system_of(call.request), text
            reworded = [edit.value for edit in edits if edit.part == "message" and isinstance(edit.value, dict)]
            made.add(call.request, {edit["index"]: edit["text"] for edit in reworded})
        return made

    def add(self, request: ModelRequest, texts: Mapping[int, str]) -> None:
        """`request` is as the agent made it. A later text for a message replaces an earlier one."""
        messages = dict(enumerate(self._with_its_system(request)))
        self._changes += [(index, messages[index], well_formed(texts[index])) for index in texts if index in messages]

    def applied(self, request: ModelRequest, recording_in: RunContext | None = None) -> ModelRequest:
        messages = self._with_its_system(request, recording_in)
        for index, text in {at: text for at, old, text in self._changes if messages[at : at + 1] == [old]}.items():
            messages[index] = messages[index] | {"content": text}
            if recording_in:
                recording_in.emit(Edited(part="message", value={"index": index, "text": text}))
        return replace(request, messages=messages) if self._system or self._changes else request

    def _with_its_system(self, request: ModelRequest, recording_in: RunContext | None = None) -> list[Json]:
        if not self._system or (old := _system_of(request)) != self._system[0]:
            return list(request.messages)
        if recording_in:
            recording_in.emit(Edited(part="system", value=self._system[1]))
        return [system(well_formed(self._system[1])), *request.messages[len(old) :]]


def _system_of(request: ModelRequest) -> list[Json]:
    return [message for message in request.messages[:1] if message["role"] == "system"]


class RewordingSeam(Seam):
    """The edits of a fork and those of a pause are in one list, so a pause shows exactly what will be sent."""

    def __init__(self) -> None:
        self.rewordings = Rewordings()

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        async def reworded(ctx: RunContext, request: Request) -> Outcome:
            if isinstance(request, ModelRequest):
                return await live(ctx, cast(Request, self.rewordings.applied(request, ctx)))
            return await live(ctx, request)

        return await super().perform(ctx, request, lambda ctx, request: self.decide(ctx, request, reworded))

    async def decide(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        """Between the recording of a request and its sending."""
        return await live(ctx, request)
