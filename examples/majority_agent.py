"""A paradigm of your own: solve the task in several ways, and take the answer that most of them reach.

playground compare "What is 15% of 240?" --agents react,majority --plugin examples/majority_agent.py --tools calculator
"""

import asyncio
from collections import Counter
from dataclasses import dataclass

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.react_agent import think_act_observe
from lab.scoring import final_number
from llm.messages import system, user
from runtime.context import RunContext

APPROACHES = ["Work step by step.", "Estimate first, then work it out exactly.", "Check your result before you answer."]


@dataclass(kw_only=True)
class MajorityAgent(Agent):
    name = "majority"

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        async def attempt(approach: str) -> Answer:
            with ctx.phase("attempt", approach) as phase:
                return await think_act_observe(self, phase, "llm", [system(approach), user(task)])

        answers = await asyncio.gather(*map(attempt, APPROACHES))
        ballots = [final_number(answer.text, task) or answer.text for answer in answers]
        winner, votes = Counter(ballots).most_common(1)[0]
        ctx.notice("{votes} of {total} attempts agree.", votes=votes, total=len(answers))
        return answers[ballots.index(winner)]
