"""Fork: replay a run up to one of its model calls, change something, and let it go on live."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import cast

from agent.core.response import AgentResponse
from lab.replay.calls import Call, model_call, unseen_results
from lab.replay.earlier_files import EarlierFiles, changed_by
from lab.replay.replay import ReplaySeam, rebuild_agent
from lab.replay.rewording import Rewordings, RewordingSeam
from llm.profiles import client_and_model
from runtime.context import Approver, Live, Outcome, Request, RunContext, Seam
from runtime.errors import UsageError
from runtime.events import (
    Edited,
    Event,
    Listener,
    ModelReply,
    ModelRequest,
    Seen,
    ToolRequest,
    ToolResult,
    WorldChanged,
)
from runtime.i18n import t
from runtime.record.run_file import Recording
from runtime.text.strings import well_formed
from tools.builtin.workspace.run_workspace import start_from
from tools.world import OpenWorld


@dataclass(frozen=True)
class Changes:
    model: str | None = None
    system: str | None = None  # stands in for the system prompt of the first live call, wherever that is used
    tool_result: str | None = None
    tool_call: int | None = None  # whose result that is, counting from 1; by default the last before the fork
    results: Mapping[int, str] = field(default_factory=dict)  # for several tool calls, by their numbers
    messages: Mapping[int, str] = field(default_factory=dict)  # new texts, by position in the first live request


class ForkSeam(ReplaySeam):
    def __init__(self, recording: Recording, at: int, changes: Changes, then: RewordingSeam) -> None:
        super().__init__(recording)
        forked = model_call(recording, at)
        self._first_live, self._changes, self._then = forked.request, changes, then
        self._at, self._is_live, self._has_parted = at, False, False
        self._before = set(takewhile(lambda place: place != forked.request.place, self._calls))
        then.rewordings = Rewordings.of(forked, changes.system)  # a fork of a fork keeps its edits
        self._unseen = unseen_results(recording, forked)
        self._files = EarlierFiles(self._calls.values())
        self._results: dict[int | None, str] = dict(changes.results.items())
        if changes.tool_result is not None:
            self._results[changes.tool_call] = changes.tool_result
        elif changes.tool_call is not None:
            raise UsageError(t("--tool-call only chooses a result. Give the new one with --tool-result."))
        for number, result in self._results.items():
            _replace_result(self._call_to_edit(number), well_formed(result))

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        start_from(ctx, self._files.before)
        if ctx.place == self._first_live.place and not self._has_parted:
            self._is_live = True
            ctx.notice(
                "The recording was followed up to here. From model call {number} on, it is live.", number=self._at
            )
        # Calls that ran side by side arrive in another order now, so the recording's order decides.
        is_later = ctx.place not in self._before if ctx.place in self._calls else self._is_live
        if not (is_later or self._has_parted or self._must_run_again(ctx, request)):
            if self.follows(ctx.place, request):
                await self._redo_file_changes(ctx, request, live)
                self._redo_changes_to_the_world(ctx)
                return await super().perform(ctx, request, live)
            self._has_parted = True
            ctx.notice(
                "The agent has changed since this recording, so the fork is live from {place} on. "
                "A later result that you replaced is not used.",
                place=ctx.place,
            )

        if isinstance(request, ModelRequest) and ctx.place == self._first_live.place:
            self._then.rewordings.add(request, self._changes.messages)
        outcome = await self._then.perform(ctx, request, live)
        if isinstance(outcome, ModelReply) and ctx.place == self._first_live.place and not self._changes.model:
            for was in self._calls[ctx.place].all(ModelReply):
                if outcome.provider and was.provider and outcome.model != was.model:
                    ctx.notice("The live model is {now}; the recording had {was}.", now=outcome.model, was=was.model)
        return outcome

    async def _redo_file_changes(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> None:
        """The live calls need the files that the replayed ones made. The model still sees the recorded result."""
        recorded = self._calls.get(ctx.place)
        if not (isinstance(request, ToolRequest) and recorded and (names := changed_by(recorded))):
            return
        if names.isdisjoint(self._files.as_they_are):
            await live(replace(ctx, listeners=(), seam=Seam()), request)
        else:
            listed = ", ".join(sorted(names))
            ctx.notice("The run did not keep how {names} began, so the fork uses today's.", names=listed)

    def _redo_changes_to_the_world(self, ctx: RunContext) -> None:
        """No tool runs for that. The recording says how the call left the world."""
        for changed in self._calls[ctx.place].all(WorldChanged):
            if opened := ctx.keep("world", lambda: cast(OpenWorld | None, None)):
                opened.restore(changed.saved)

    def _must_run_again(self, ctx: RunContext, request: Event) -> bool:
        """A tool that makes the first live call itself, or one whose arguments come from the result that was edited."""
        if not isinstance(request, ToolRequest):
            return False
        if self._first_live.place.startswith(f"{ctx.place}/"):
            return True
        recorded = self._calls[ctx.place].request if ctx.place in self._calls else None
        return bool(self._results) and getattr(recorded, "arguments", None) != request.arguments

    def _call_to_edit(self, number: int | None) -> Call:
        """Only a result that no replayed model call has seen can change, or the recording would no longer fit."""
        if chosen := [call for call in self._unseen if number in (None, call.number)]:
            return self._calls[chosen[-1].request.place]
        raise UsageError(
            t(
                "No such tool result comes just before model call {number}. `playground runs show` numbers the calls.",
                number=self._at,
            )
        )


def _replace_result(call: Call, result: str) -> None:
    place = call.request.place
    kept = [event for event in call.inside if event is not call.outcome]
    call.inside = [*kept, Edited(place=place, part="result", value=result), ToolResult(place=place, result=result)]


async def fork(
    recording: Recording,
    at: int,
    changes: Changes | None = None,
    *,
    listeners: Sequence[Listener] = (),
    approver: Approver | None = None,
    then: RewordingSeam | None = None,
) -> AgentResponse:
    """Model call `at` is the first live one. It stores only its run. `then` is the seam for the live calls."""
    changes, agent = changes or Changes(), rebuild_agent(recording)
    seam = ForkSeam(recording, at, changes, then or RewordingSeam())
    providers = {event.provider for event in recording.events if isinstance(event, ModelReply)}
    if changes.model:
        agent.llm, agent.model = client_and_model(changes.model)
    elif agent.llm.provider.name not in providers:  # the recorded model's name means nothing to another provider
        agent.model = None
    start = recording.start
    return await agent.execute(
        start.task,
        listeners=listeners,
        seam=seam,
        approver=approver,
        isolated=True,
        parent=start.run_id,
        expected=start.expected,
        today=start.today,
        seen=next((event for event in recording.events[1:2] if isinstance(event, Seen)), None),
    )
