"""A run in a world begins where the last turn of its conversation left that world."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from runtime.context import RunContext
from runtime.events import Json, WorldEntered
from runtime.threads import in_thread
from tools.world import OpenWorld

if TYPE_CHECKING:
    from agent.core.conversation import Conversation


@asynccontextmanager
async def in_world(ctx: RunContext, opened: OpenWorld, conversation: "Conversation | None") -> AsyncIterator[None]:
    """With no conversation, the agent's own object simply goes on from run to run."""
    kept_in, name = None if ctx.isolated else conversation, ctx.keep("world", lambda: opened).kind.name

    async def read(ctx: RunContext) -> list[Json]:
        return [await in_thread(lambda: kept_in.world(ctx.session, name)) if kept_in else opened.saved()]

    opened.restore((await ctx.lookup("world", read))[0])
    ctx.emit(WorldEntered(state=opened.shown()))
    try:
        yield
    finally:  # a refund has been made even if the turn then fails
        if kept_in:
            kept_in.keep_world(ctx.session, name, opened.saved())
