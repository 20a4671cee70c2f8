"""Reflection (Self-Refine, Madaan et al., 2023): draft, review, revise, until the reviewer approves.

As in CRITIC (Gou et al., 2023), the reviewer has evidence: it sees the writer's tool results, and may use the tools.

Good at: work that is easier to check than to do, such as writing or code that must meet stated requirements.

Bad at: mistakes that no tool shows. The reviewer then knows no more than the writer, so it may approve a wrong draft
or talk the writer out of a right one. It costs at least two model calls.
"""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from agent.checks.evidence import evidence_so_far
from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import system, user
from llm.structured import if_it_fits
from runtime.context import RunContext
from runtime.events import Reviewed, Revised


class Review(BaseModel):
    # The critique comes first, so that the model has looked before it judges.
    critique: str = Field(description="one or two sentences")
    approved: bool


@dataclass(kw_only=True)
class ReflectionAgent(Agent):
    name = "reflection"

    max_rounds: int = 3

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        with ctx.phase("draft") as phase:
            draft = await self._write(phase, task)

        for _ in range(self.max_rounds):
            if draft.stop_reason == "truncated":
                return draft
            review = await self._review(ctx, task, draft.text)
            if review.approved:
                return draft
            draft = await self._revise(ctx, task, draft.text, review.critique)

        ctx.notice("No approval after {limit} rounds. The answer is the last revision.", limit=self.max_rounds)
        return draft if draft.stop_reason == "truncated" else Answer(draft.text, "step_limit")

    async def _write(self, ctx: RunContext, request: str) -> Answer:
        return await think_act_observe(self, ctx, "reflection_executor", [system(prompt(ctx, "writer")), user(request)])

    async def _review(self, ctx: RunContext, task: str, draft: str) -> Review:
        role = "reflection_reviewer"
        with ctx.phase("review") as phase:
            request = prompt(phase, "reviewer_task", task=task, evidence=evidence_so_far(ctx), draft=draft)
            review = None
            if await self.tools.offer(phase, self.tool_names):
                check = await think_act_observe(self, phase, role, [system(prompt(phase, "checker")), user(request)])
                review = if_it_fits(Review, check.text)
                request += "\n\n" + prompt(phase, "checked", findings=check.text)
            if review is None:
                review = await self.ask_for(Review, phase, role, [system(prompt(phase, "reviewer")), user(request)])
            phase.emit(Reviewed(approved=review.approved, critique=review.critique))
        return review

    async def _revise(self, ctx: RunContext, task: str, draft: str, critique: str) -> Answer:
        """Only the latest draft and critique are sent, so the prompt does not grow from round to round."""
        with ctx.phase("revision") as phase:
            request = prompt(phase, "revision_task", task=task, draft=draft, critique=critique)
            revised = await self._write(phase, request)
            phase.emit(Revised(before=draft, after=revised.text))
        return revised
