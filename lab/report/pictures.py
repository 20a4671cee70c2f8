"""The shape of a paradigm's run, for a page to draw: a plan, its revisions, a vote, a search or a world."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from lab.report.states import StateTable, state_tables
from runtime import events
from runtime.events import Event, Json

_WORD = re.compile(r"\d[\d,.]*\d|[A-Za-z0-9]+|\s+|.", re.DOTALL)
_MOST_WORDS = 3000  # past this, a revision is compared line by line

Piece = tuple[Literal["kept", "removed", "added"], str]


@dataclass
class Step:
    text: str
    state: Literal["waiting", "now", "done", "failed", "dropped"] = "waiting"


class Pictures:
    """A listener. What happens inside a sample or a tool belongs to that, and is left out."""

    def __init__(self, so_far: Iterable[Event] = ()) -> None:
        self.steps: list[Step] = []
        self.revisions: list[list[Piece]] = []
        self.tally: events.Tallied | None = None
        self.search: events.Searched | None = None
        self._state: Json = {}
        self._changed: list[Json] = []
        self.changes = 0
        for event in so_far:
            self(event)

    def __call__(self, event: Event) -> None:
        if "/" in event.place and not isinstance(event, events.WorldChanged):
            return
        match event:
            case events.WorldEntered():
                self._state = event.state
            case events.WorldChanged():
                self._changed += event.changes
            case events.PlanMade():
                self._move("now", "failed")
                self._move("waiting", "dropped")
                self.steps += map(Step, event.steps)
            case events.PhaseStart(name="step"):
                self._move("now", "done")
                self._move("waiting", "now", most=1)
            case events.PhaseStart(name="execution"):
                self._move("waiting", "now")
            case events.PhaseStart(name="synthesis"):
                self._move("now", "done")
                self._move("waiting", "dropped")
            case events.RunEnd() if self.steps:
                self._move("now", "failed")
            case events.Revised():
                self.revisions.append(difference(event.before, event.after))
            case events.Tallied():
                self.tally = event
            case events.Searched():
                self.search = event
            case _:
                return
        self.changes += 1

    @property
    def world(self) -> list[StateTable]:
        return list(state_tables(self._state, self._changed)) if self._state else []

    @property
    def has_changed_the_world(self) -> bool:
        return bool(self._changed)

    def _move(self, old: str, new: Literal["now", "done", "failed", "dropped"], most: int | None = None) -> None:
        for step in [step for step in self.steps if step.state == old][:most]:
            step.state = new


def difference(before: str, after: str) -> list[Piece]:
    """Word by word, and in Chinese character by character."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    if max(len(old), len(new)) > _MOST_WORDS:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    pieces: list[Piece] = []
    for change, start, end, new_start, new_end in SequenceMatcher(str.isspace, old, new).get_opcodes():
        pieces.append(("kept" if change == "equal" else "removed", "".join(old[start:end])))
        pieces.append(("added", "" if change == "equal" else "".join(new[new_start:new_end])))
    return [piece for piece in pieces if piece[1]]
