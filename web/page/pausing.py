"""Step on the page: before each call, the run shows a form and waits for the learner's decision."""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from lab.replay.step import StepSeam, arguments_from, given_reply, given_result, reply_from, reply_hint
from lab.report.narration import message_line
from llm.messages import text_of
from runtime.context import Live, RunContext
from runtime.errors import RunStopped, UsageError
from runtime.events import Edited, Json, ModelReply, ModelRequest, ToolRequest, ToolResult
from runtime.i18n import t
from web.page.jobs import Decision, Job
from web.page.rendering import html

LONGEST_PAUSE_SECONDS = 3600

T = TypeVar("T")


def editable(messages: Sequence[Json]) -> list[Json]:
    """A message's tool calls are shown beside its text, but cannot be changed."""
    return [
        {"role": one["role"], "text": text_of(one), "calls": message_line(one | {"content": ""}).text}
        for one in messages
    ]


def numbered(edits: dict[str, str], kind: str) -> dict[int, str]:
    """The form names its fields like message-3."""
    named = {name.removeprefix(f"{kind}-"): text for name, text in edits.items()}
    return {int(number): text for number, text in named.items() if number.isdecimal() and len(number) < 9}


class PausingSeam(StepSeam):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job

    async def at_model_call(
        self, ctx: RunContext, request: ModelRequest, live: Live[ModelRequest, ModelReply]
    ) -> ModelReply:
        shown = self.rewordings.applied(request)

        def read(decision: Decision) -> Json | None:
            if decision.action == "answer" or decision.edits.get("reply", "").strip():
                return reply_from(decision.edits.get("reply", ""), request)
            self.rewordings.add(request, numbered(decision.edits, "message"))
            return None

        if self.pausing:
            reply = await self._wait(
                "pause_at_model", read, messages=editable(shown.messages), hint=reply_hint(request)
            )
            if reply:
                return given_reply(ctx, reply)
        return await live(ctx, request)

    async def at_tool_call(
        self, ctx: RunContext, request: ToolRequest, live: Live[ToolRequest, ToolResult]
    ) -> ToolResult:
        def read(decision: Decision) -> str | Json:
            if decision.action == "answer" or decision.edits.get("result", "").strip():
                return decision.edits.get("result", "")
            return arguments_from(decision.edits["arguments"]) if "arguments" in decision.edits else request.arguments

        if not self.pausing:
            return await live(ctx, request)
        arguments = json.dumps(request.arguments, ensure_ascii=False, indent=1)
        if isinstance(chosen := await self._wait("pause_at_tool", read, name=request.name, arguments=arguments), str):
            return given_result(ctx, chosen)
        if chosen != request.arguments:
            ctx.emit(Edited(part="arguments", value=chosen))
        return await live(ctx, replace(request, arguments=chosen))

    async def _wait(self, template: str, read: Callable[[Decision], T], **values: object) -> T:
        """If `read` refuses a decision, the error goes to the page, and the run stays paused."""
        pause, decided = secrets.token_hex(4), asyncio.Future[T]()

        def on_decision(decision: Decision) -> None:
            if decision.pause != pause or decided.done():
                raise UsageError(t("The run has gone on since then."))
            decided.set_result(read(decision))
            self.pausing = decision.action != "free"

        self._job.on_decision = on_decision
        self._job.send("status", html=html(template, job=self._job, pause=pause, **values))
        try:
            return await asyncio.wait_for(decided, LONGEST_PAUSE_SECONDS)
        except TimeoutError:
            raise RunStopped from None
        finally:
            self._job.on_decision = None
            self._job.send("status", html="")
