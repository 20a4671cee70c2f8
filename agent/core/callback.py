"""`before_model_callback`: a last look at each request that a team's member makes."""

import copy
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from llm.messages import Message
from runtime.context import Live, Outcome, Request, RunContext, Seam
from runtime.events import Json, ModelRequest


@dataclass
class OutgoingRequest:
    """Change `messages` or `tools` in place, or assign new ones. The change holds for this request alone."""

    member: str
    messages: list[Message]
    tools: list[Json]


Callback = Callable[[OutgoingRequest], Awaitable[None] | None]


class CallbackSeam(Seam):
    """The change is made behind the seam, so the run replays without the callback, and records what was sent."""

    def __init__(self, inner: Seam, member: str, callback: Callback) -> None:
        self._inner, self._member, self._callback = inner, member, callback

    def prompt(self, path: Path) -> str:
        return self._inner.prompt(path)

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        async def after_callback(ctx: RunContext, request: Request) -> Outcome:
            if isinstance(request, ModelRequest):
                outgoing = OutgoingRequest(self._member, *copy.deepcopy((list(request.messages), request.tools)))
                if inspect.isawaitable(pending := self._callback(outgoing)):
                    await pending
                if (outgoing.messages, outgoing.tools) != (request.messages, request.tools):
                    ctx.notice("before_model_callback changed this request.")
                    request = replace(request, messages=outgoing.messages, tools=outgoing.tools)
            return await live(ctx, request)

        return await self._inner.perform(ctx, request, after_callback)
