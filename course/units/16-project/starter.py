"""The project: a help desk for a shop that hires out boats. README.md says what to do."""

import json
from dataclasses import dataclass
from pathlib import Path

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.react_agent import think_act_observe
from llm.messages import system, user
from runtime.context import RunContext

SHOP = json.loads(Path(__file__).with_name("shop.json").read_text(encoding="utf-8"))

INSTRUCTION = "You answer questions for a shop that hires out boats."

# Your tools go in this list. A tool is a function with types and a docstring, as in unit 2.
__tools__: list[object] = []


@dataclass(kw_only=True)
class HelpDesk(Agent):
    name = "desk"

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        return await think_act_observe(self, ctx, "llm", [system(INSTRUCTION), user(task)])
