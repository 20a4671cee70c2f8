"""The shape of a paradigm's run, for a page to draw: a loop, a plan, its drafts, a vote, a search or a world."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from lab.report.states import StateTable, state_tables
from runtime import events
from runtime.events import Event, Json

_WORD = re.compile(r"\d[\d,.]*\d|[A-Za-z0-9]+|\s+|.", re.DOTALL)
_INSIDE = re.compile(r"(?:^|/)(?:tool|sample)\d+/")
_MOST_WORDS = 3000  # past this, a revision is compared line by line

Piece = tuple[Literal["kept", "removed", "added"], str]


@dataclass
class Step:
    text: str
    state: Literal["waiting", "now", "done", "failed", "dropped"] = "waiting"


@dataclass
class Lap:
    """Once round the loop."""

    call: str
    result: str | None = None
    has_failed: bool = False


@dataclass
class Draft:
    pieces: list[Piece]  # how it differs from the draft before it
    approved: bool | None = None
    critique: str = ""


class Pictures:
    """A listener. What happens inside a sample or a tool belongs to that, and is left out."""

    def __init__(self, so_far: Iterable[Event] = ()) -> None:
        self.stage: Literal["think", "act", "observe", "done"] = "think"
        self.laps: dict[str, Lap] = {}  # by place
        self.steps: list[Step] = []
        self.drafts: list[Draft] = []
        self.samples: dict[str, bool] = {}  # by place: whether it is finished
        self._agent, self._followed = "", dict[str, str]()
        self.tally: events.Tallied | None = None
        self.search: events.Searched | None = None
        self.is_searching = True
        self._state: Json = {}
        self._changed: list[Json] = []
        self.changes = 0
        for event in so_far:
            self(event)

    def __call__(self, event: Event) -> None:
        self.changes += self._goes_round(event)
        if "/" in event.place and not isinstance(event, events.WorldChanged):
            return
        match event:
            case events.RunStart():
                self._agent = event.agent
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
            case events.Reviewed():
                self._judge(event.approved, event.critique)
            case events.Checked():
                self._judge(event.passed, "" if event.passed else event.text)
            case events.Revised():
                self.drafts = self.drafts or [Draft([])]
                self.drafts[0].pieces = self.drafts[0].pieces or [("kept", event.before)]
                self.drafts.append(Draft(difference(event.before, event.after)))
            case events.PhaseStart(name="sample"):
                self.samples[event.place] = False
            case events.PhaseEnd() if event.place in self.samples:
                self.samples[event.place] = True
            case events.PhaseStart(name="expansion"):
                self._followed[event.place] = event.detail
            case events.Branched():
                self.search = self.search or events.Searched(tree={"children": []}, solution=[])
                _grow(self.search.tree, self._followed.get(event.place, ""), event.thoughts)
            case events.Tallied() if not self.tally or event.taken >= self.tally.taken:
                self.tally = event
            case events.Searched():
                self.search, self.is_searching = event, False
            case _:
                return
        self.changes += 1

    @property
    def is_a_loop(self) -> bool:
        has_another_shape = self.steps or self.drafts or self.samples or self.search
        return not has_another_shape and (bool(self.laps) or self._agent == "react")

    def _goes_round(self, event: Event) -> bool:
        if _INSIDE.search(event.place):
            return False
        match event:
            case events.ModelRequest():
                self.stage = "think"
            case events.ToolRequest():
                self.stage, self.laps[event.place] = "act", Lap(_call(event.name, event.arguments))
            case events.Edited(part="arguments", value=dict(arguments)) if event.place in self.laps:
                self.laps[event.place].call = _call(self.laps[event.place].call.partition("(")[0], arguments)
            case events.ToolResult() if event.place in self.laps:
                lap = self.laps[event.place]
                self.stage, lap.result, lap.has_failed = "observe", event.result, event.is_error
            case events.RunEnd():
                self.stage = "done"
            case _:
                return False
        return self.is_a_loop

    def _judge(self, approved: bool, critique: str) -> None:
        if self._agent == "tree":  # its checks are of branches
            return
        if not self.drafts or self.drafts[-1].approved is not None:
            self.drafts.append(Draft([]))
        self.drafts[-1].approved, self.drafts[-1].critique = approved, critique

    @property
    def world(self) -> list[StateTable]:
        return list(state_tables(self._state, self._changed)) if self._state else []

    @property
    def has_changed_the_world(self) -> bool:
        return bool(self._changed)

    def _move(self, old: str, new: Literal["now", "done", "failed", "dropped"], most: int | None = None) -> None:
        for step in [step for step in self.steps if step.state == old][:most]:
            step.state = new


def _call(name: str, arguments: Json) -> str:
    """Of a text with several lines, such as a program, only the first is shown. The trace has the rest."""
    values = [re.sub(r"(?s)\n.*", " …", one.strip()) if isinstance(one, str) else one for one in arguments.values()]
    return f"{name}({', '.join(json.dumps(value, ensure_ascii=False) for value in values)})"


def _grow(thought: Json, path: str, new: list[Json]) -> None:
    """`path` has the texts on the way to the thought that was followed, with bars between them."""
    if not path:
        thought["children"] += [one | {"children": []} for one in new]
    elif child := next((one for one in thought["children"] if f"{path} | ".startswith(f"{one['text']} | ")), None):
        _grow(child, path.removeprefix(child["text"]).removeprefix(" | "), new)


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
