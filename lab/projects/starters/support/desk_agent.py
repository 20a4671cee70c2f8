"""An agent that holds a conversation. `take_turn` puts the history in front of the message, and saves the exchange."""

from dataclasses import dataclass

from library import Library

from agent.chat_agent import ChatAgent
from agent.core.response import Answer
from runtime.context import RunContext


@dataclass(kw_only=True)
class DeskAgent(ChatAgent):
    name = "desk"
    world = Library

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        return await self.take_turn(ctx, "You work at a library's desk. Be brief and friendly.", task)
