"""Replay: the real agent code runs again, and the recording stands in for the model, the tools and the stores."""

import difflib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import cast

from agent.core.agent import Agent
from agent.core.response import AgentResponse, Answer
from agent.registry import agent_class
from runtime.context import Live, Outcome, Request, RunContext, Seam
from runtime.errors import ModelError, PlaygroundError
from runtime.events import (
    Event,
    Failure,
    Json,
    Listener,
    Lookup,
    LookupResult,
    ModelReply,
    ModelRequest,
    PromptUsed,
    ToolRequest,
    ToolResult,
)
from runtime.i18n import t
from runtime.run_file import Recording
from runtime.run_store import EXTRACTION
from runtime.text import head_and_tail

_OUTCOMES: dict[type[Event], type[Event]] = {ModelRequest: ModelReply, ToolRequest: ToolResult, Lookup: LookupResult}


class ReplayStopped(PlaygroundError):
    """The run cannot follow its recording any further."""


class ReplaySeam(Seam):
    def __init__(self, recording: Recording) -> None:
        self._prompts = {event.name: event.text for event in recording.events if isinstance(event, PromptUsed)}
        self._calls = calls_by_place(recording.events)

    def prompt(self, path: Path) -> str:
        return self._prompts[path.stem] if path.stem in self._prompts else super().prompt(path)

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        recorded = self._calls.get(ctx.place, [request])
        asked, outcome = recorded[0], recorded[-1]
        if _content(asked) != _content(request):
            raise ReplayStopped(
                t("The request at {place} differs from the recorded one:", place=ctx.place)
                + f"\n{difference(asked, request)}"
            )
        if not isinstance(outcome, Failure | _OUTCOMES[type(request)]):
            raise ReplayStopped(t("The recording ends at {place}: the run was stopped there.", place=ctx.place))
        ctx.emit(request)
        for event in recorded[1:]:
            ctx.emit(event, event.place)
        if isinstance(outcome, Failure):
            raise ModelError(outcome.error)
        return cast(Outcome, outcome)


def calls_by_place(events: Sequence[Event]) -> dict[str, list[Event]]:
    """For each call through the seam: its request, all that happened inside it, and its outcome."""
    calls: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        parts = event.place.split("/")
        enclosing = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        place = next((place for place in enclosing if place in calls), None)
        if place or type(event) in _OUTCOMES:
            calls[place or event.place].append(event)
    return dict(calls)


def _content(request: Event) -> dict[str, object]:
    """A schema is left out: its wording comes from code, and the reply is validated against today's anyway."""
    return {name: value for name, value in vars(request).items() if name not in ("place", "at", "schema")}


def difference(recorded: Event, now: Event) -> str:
    def lines(request: Event) -> list[str]:
        return json.dumps(_content(request), indent=1, ensure_ascii=False).replace("\\n", "\n").splitlines()

    changes = difflib.unified_diff(lines(recorded), lines(now), t("recorded"), t("now"), lineterm="", n=2)
    return head_and_tail("\n".join(changes), 4000)


@dataclass(kw_only=True)
class _Extraction(Agent):
    """Lets the run that read a chat turn for memories be replayed like any other."""

    name = EXTRACTION

    turn: Json

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        from memory.extraction_run import extract, recorded_turn
        from memory.memory_store import get_memory_store

        return Answer(await extract(ctx, get_memory_store(), self.llm, recorded_turn(self.options())))


def rebuild_agent(recording: Recording) -> Agent:
    kind = _Extraction if recording.start.agent == EXTRACTION else agent_class(recording.start.agent)
    known = {entry.name for entry in fields(kind) if not entry.metadata}
    return kind(**{name: value for name, value in recording.start.options.items() if name in known})


async def replay(recording: Recording, *, listeners: Sequence[Listener] = ()) -> AgentResponse:
    """Uses no network and no key, and changes nothing."""
    return await rebuild_agent(recording).execute(
        recording.start.task,
        listeners=listeners,
        seam=ReplaySeam(recording),
        isolated=True,
        replay_of=recording.start.run_id,
    )
