"""A recording, seen as the calls that crossed the seam."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TypeVar

from agent.core.response import Tally, Usage
from runtime.errors import UsageError
from runtime.events import (
    Event,
    Failure,
    Json,
    Lookup,
    LookupResult,
    ModelReply,
    ModelRequest,
    ToolRequest,
    ToolResult,
    WireRequest,
)
from runtime.i18n import t
from runtime.record.growing_lists import shared_prefix
from runtime.record.run_file import Recording

E = TypeVar("E", bound=Event)
_OUTCOMES: dict[type[Event], type[Event]] = {ModelRequest: ModelReply, ToolRequest: ToolResult, Lookup: LookupResult}


@dataclass
class Call:
    request: Event
    number: int  # among the calls of its kind, from 1
    inside: list[Event] = field(default_factory=list)  # everything after the request, the outcome last

    @property
    def outcome(self) -> Event | None:
        """None if the run was stopped during this call."""
        ends = (e for e in reversed(self.inside) if e.place == self.request.place)
        return next((e for e in ends if isinstance(e, Failure | _OUTCOMES[type(self.request)])), None)

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.inside if isinstance(event, kind)]

    @property
    def usage(self) -> Usage:
        """Over all of a model call's attempts."""
        return _tally(self.inside).response.usage

    @property
    def sent(self) -> Sequence[Json]:
        """The messages of a model call's last attempt, or those that the agent gave if none was made."""
        if attempts := self.all(WireRequest):
            return attempts[-1].messages
        return self.request.messages if isinstance(self.request, ModelRequest) else []


def calls_by_place(events: Sequence[Event]) -> dict[str, Call]:
    calls: dict[str, Call] = {}
    counts = dict.fromkeys(_OUTCOMES, 0)
    for event in events:
        parts = event.place.split("/")
        enclosing = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        around = [calls[place] for place in enclosing if place in calls]
        for call in around:
            call.inside.append(event)
        if isinstance(event, ModelRequest) or (type(event) in _OUTCOMES and not around):  # a tool may ask the model
            counts[type(event)] += 1
            calls[event.place] = Call(event, counts[type(event)])
    return calls


def model_calls(recording: Recording) -> list[Call]:
    return [call for call in calls_by_place(recording.events).values() if isinstance(call.request, ModelRequest)]


def model_call(recording: Recording, number: int) -> Call:
    calls = model_calls(recording)
    if not 1 <= number <= len(calls):
        raise UsageError(t("This run has {count} model calls. Give --at a number from 1 to that.", count=len(calls)))
    return calls[number - 1]


def unseen_results(recording: Recording, first_live: Call) -> list[Call]:
    """The tool calls before a model call whose results no earlier model call has seen."""
    unseen: list[Call] = []
    for call in takewhile(
        lambda call: call.request is not first_live.request, calls_by_place(recording.events).values()
    ):
        if isinstance(call.request, ToolRequest) and first_live.request not in call.inside:
            unseen.append(call)
        elif isinstance(call.request, ModelRequest) and not any(call.request in tool.inside for tool in unseen):
            unseen = []
    return unseen


def whats_new(before: Call | None, call: Call) -> tuple[int, Sequence[Json]]:
    """How many messages `call` starts with that the call before it sent too, and the rest."""
    kept = shared_prefix(before.sent, call.sent) if before else 0
    return kept, call.sent[kept:]


def tally_of(recording: Recording) -> Tally:
    return _tally(recording.events)


def _tally(events: Sequence[Event]) -> Tally:
    tally = Tally()
    for event in events:
        tally(event)
    return tally


def models_of(recording: Recording) -> str:
    return ", ".join(dict.fromkeys(e.model for e in recording.events if isinstance(e, ModelReply) and e.model))
