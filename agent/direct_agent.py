"""Direct: one model call, and no tools. It is the baseline that every other paradigm has to beat.

Good at: whatever the model already knows. Nothing is cheaper or faster.

Bad at: exact arithmetic, recent facts and your documents. It will guess, and sound just as sure.
"""

from dataclasses import dataclass

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from llm.messages import system, user
from runtime.context import RunContext


@dataclass(kw_only=True)
class DirectAgent(Agent):
    name = "direct"

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        return Answer.of(await self.ask(ctx, "llm", [system(prompt(ctx, "direct")), user(task)]))
