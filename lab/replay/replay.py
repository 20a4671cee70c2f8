"""Replay plays a run's recorded events, so an old run opens whatever has changed since.

A check, or a fork, runs today's agent again. The recording then stands in for the model, the tools and the stores.
"""

import difflib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from agent.core.agent import Agent
from agent.core.response import AgentResponse, Answer, Tally
from agent.registry import AGENTS, agent_class
from lab.replay.calls import calls_by_place, model_calls
from runtime.context import Live, Outcome, Request, RunContext, Seam
from runtime.errors import ModelError, PlaygroundError, UsageError
from runtime.events import Event, Failure, Json, Listener, ModelRequest, PromptUsed, RunEnd
from runtime.i18n import t
from runtime.record.growing_lists import shared_prefix
from runtime.record.run_file import Recording
from runtime.record.run_store import EXERCISE, EXTRACTION
from runtime.text.strings import head_and_tail


class ReplayStopped(PlaygroundError):
    """The run cannot follow its recording any further."""


class ReplaySeam(Seam):
    """With `check`, today's prompts are used, so the replay shows whether they still give the same requests."""

    def __init__(self, recording: Recording, *, check: bool = False) -> None:
        used = (event for event in recording.events if isinstance(event, PromptUsed))
        self._prompts = {} if check else {event.name: event.text for event in used}
        self._calls = calls_by_place(recording.events)
        self._matched: tuple[Sequence[Json], Sequence[Json]] = [], []  # the last messages: as recorded, and now

    def prompt(self, path: Path) -> str:
        return self._prompts[path.stem] if path.stem in self._prompts else super().prompt(path)

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        call = self._calls.get(ctx.place)
        if call and not self._is_as_recorded(call.request, request):
            raise ReplayStopped(
                t("The request at {place} differs from the recorded one:", place=ctx.place)
                + f"\n{difference(call.request, request)}"
            )
        if call is None or call.outcome is None:
            raise ReplayStopped(t("The recording ends at {place}: the run was stopped there.", place=ctx.place))
        ctx.emit(request)
        for event in call.inside:
            ctx.emit(event, event.place)
        if isinstance(call.outcome, Failure):
            raise ModelError(call.outcome.error)
        return cast(Outcome, call.outcome)

    def follows(self, place: str, request: Event) -> bool:
        """Whether the recording has this call."""
        call = self._calls.get(place)
        return call is not None and self._is_as_recorded(call.request, request)

    def _is_as_recorded(self, recorded: Event, now: Event) -> bool:
        """Messages that matched in the last request are not compared again."""
        if isinstance(recorded, ModelRequest) and isinstance(now, ModelRequest):
            both = recorded.messages, now.messages
            known = min(shared_prefix(last, messages) for last, messages in zip(self._matched, both, strict=True))
            self._matched = both
            recorded, now = (replace(one, messages=one.messages[known:]) for one in (recorded, now))
        return _content(recorded) == _content(now)


def _content(request: Event) -> dict[str, object]:
    """A schema is left out: its wording comes from code, and the reply is validated against today's anyway."""
    return {name: value for name, value in vars(request).items() if name not in ("place", "at", "schema")}


def difference(recorded: Event, now: Event) -> str:
    def lines(request: Event) -> list[str]:
        text = json.dumps(_content(request), indent=1, ensure_ascii=False, default=list)
        return text.replace("\\n", "\n").splitlines()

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

        return Answer(await extract(ctx, get_memory_store(), recorded_turn(self.options())))


def rebuild_agent(recording: Recording) -> Agent:
    start = recording.start
    if start.agent == EXERCISE and EXERCISE not in AGENTS:
        raise UsageError(t("The run of an exercise cannot be checked or forked. Use `playground learn run` again."))
    kind = _Extraction if start.agent == EXTRACTION else agent_class(start.agent)
    try:
        return kind.from_recorded(start.options)
    except (TypeError, ValueError) as error:
        raise UsageError(t("The run's options do not fit its agent ({reason}).", reason=error)) from None


async def replay(recording: Recording, *, check: bool = False, listeners: Sequence[Listener] = ()) -> AgentResponse:
    """Uses no network and no key, and changes nothing."""
    if check:
        return await _check(recording, listeners)
    tally, events = Tally(), list(recording.events)
    if recording.end is None:
        stopped = t("The recording ends at {place}: the run was stopped there.", place=events[-1].place or "-")
        events.append(RunEnd(answer="", stop_reason="error", error=stopped, at=events[-1].at))
    for event in events:
        tally(event)
        for listener in listeners:
            listener(event)
    return tally.response


async def _check(recording: Recording, listeners: Sequence[Listener]) -> AgentResponse:
    response = await rebuild_agent(recording).execute(
        recording.start.task,
        listeners=listeners,
        seam=ReplaySeam(recording, check=True),
        parent=recording.start.parent,
        isolated=True,
        replay_of=recording.start.run_id,
        today=recording.start.today,
    )
    end, recorded_calls = recording.end, len(model_calls(recording))
    if response.ok and end and (response.answer, response.model_calls) != (end.answer, recorded_calls):
        problem = t(
            "The replay ended differently. The recording has {count} model calls, and this answer: {answer}",
            count=recorded_calls,
            answer=end.answer,
        )
        return replace(response, answer="", stop_reason="error", error=problem)
    return response
