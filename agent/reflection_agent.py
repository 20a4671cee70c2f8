"""Reflection (Self-Refine, Madaan et al., 2023): draft, review, revise, until the reviewer approves.

It is all one conversation, so a server reads the task and each draft only once. As in CRITIC (Gou et al., 2023), the
reviewer has evidence: it sees the writer's tool results, and may use the tools.

Good at: work that is easier to check than to do, such as writing or code that must meet stated requirements.

Bad at: mistakes that no tool shows. The reviewer then knows no more than the writer, so it may approve a wrong draft
or talk the writer out of a right one. It costs at least two model calls.
"""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import system, user
from llm.structured import as_shaped, asking_for
from runtime.context import RunContext
from runtime.events import Reviewed, Revised
from runtime.text.chinese import script_of


class Review(BaseModel):
    # The critique comes first, so that the model has looked before it judges.
    critique: str = Field(description="a few words, or else the mistake and what to change")
    approved: bool


@dataclass(kw_only=True)
class ReflectionAgent(Agent):
    name = "reflection"

    max_rounds: int = 3

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        messages = [system(prompt(ctx, "writer")), user(task)]
        with ctx.phase("draft") as phase:
            draft = await think_act_observe(self, phase, "reflection_executor", messages)

        for _ in range(self.max_rounds):
            if draft.stop_reason == "truncated":
                return draft

            with ctx.phase("review") as phase:
                messages.append(user(_review_request(phase, task)))
                verdict = await think_act_observe(self, phase, "reflection_reviewer", messages, shape=Review)
                review = as_shaped(Review, verdict.text)
                phase.emit(Reviewed(approved=review.approved, critique=review.critique))
            if review.approved:
                return draft

            with ctx.phase("revision") as phase:
                messages.append(user(prompt(phase, "revision_task", task=task, critique=review.critique)))
                before, draft = draft, await think_act_observe(self, phase, "reflection_executor", messages)
                phase.emit(Revised(before=before.text, after=draft.text))

        ctx.notice("No approval after {limit} rounds. The answer is the last revision.", limit=self.max_rounds)
        return draft if draft.stop_reason == "truncated" else Answer(draft.text, "step_limit")


def _review_request(ctx: RunContext, task: str) -> str:
    language = [prompt(ctx, "in_chinese")] if script_of(task) else []  # JSON draws a small model into English
    return "\n\n".join([prompt(ctx, "reviewer"), *language, asking_for(ctx, Review.model_json_schema())])
