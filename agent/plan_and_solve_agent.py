"""Plan-and-Solve (Wang et al., 2023): write the whole plan first, then carry it out step by step.

Good at: tasks with several parts that can be named in advance. No part gets skipped, and each step's prompt is short.

Bad at: surprises. The plan is made before any tool has run and is never revised, so a wrong plan gives a wrong
answer. Even the simplest task costs three model calls.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import dialogue, system, user
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import PlanMade, Retrieved, StopReason
from runtime.i18n import t


class Plan(BaseModel):
    steps: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = Field(
        min_length=1, description="one instruction"
    )


@dataclass(kw_only=True)
class PlanAndSolveAgent(Agent):
    name = "plan"

    max_plan_steps: int = 6

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        steps = await self._plan(ctx, task)

        results: list[str] = []
        stop_reason: StopReason = "answered"
        for number, step in enumerate(steps, 1):
            outcome = await self._execute(ctx, task, number, step, results)
            results.append(prompt(ctx, "step_result", number=number, step=step, result=outcome.text))
            if outcome.stop_reason != "answered":
                stop_reason = outcome.stop_reason  # the final answer rests on a forced one

        with ctx.phase("synthesis") as phase:
            request = prompt(phase, "synthesizer_task", task=task, results="\n".join(results))
            if ctx.happened(Retrieved):
                request += " " + prompt(phase, "keep_citations")
            reply = await self.ask(phase, "planner", [system(prompt(phase, "synthesizer")), user(request)])
        return Answer.of(reply, stop_reason)

    async def _plan(self, ctx: RunContext, task: str) -> list[str]:
        with ctx.phase("plan") as phase:
            tools = [tool["function"]["name"] for tool in await self.tools.offer(phase, self.tool_names)]
            instruction = prompt(phase, "planner", limit=self.max_plan_steps, tools=", ".join(tools) or "-")
            example = dialogue(prompt(phase, "planner_example"))  # without one, a small model solves as it plans
            plan = await self.ask_for(Plan, phase, "planner", [system(instruction), *example, user(task)])
            if len(plan.steps) > self.max_plan_steps:
                phase.notice(
                    "The plan had {count} steps, and is cut to the first {limit}.",
                    count=len(plan.steps),
                    limit=self.max_plan_steps,
                )
            steps = plan.steps[: self.max_plan_steps]
            phase.emit(PlanMade(steps=steps))
        return steps

    async def _execute(self, ctx: RunContext, task: str, number: int, step: str, results: list[str]) -> Answer:
        """Later steps build on this one, so if it has no result the run stops here."""
        with ctx.phase("step", step) as phase:
            request = prompt(phase, "executor_task", task=task, results="\n".join(results) or "-", step=step)
            messages = [system(prompt(phase, "executor")), user(request)]
            try:
                outcome = await think_act_observe(self, phase, "executor", messages)
            except ModelError as error:
                reason = str(error)
            else:
                if outcome.text and outcome.stop_reason != "truncated":
                    return outcome
                reason = t("Its result was empty, or cut off at the token limit.")
        raise ModelError(t("Step {number} ({step}) failed. {reason}", number=number, step=step, reason=reason))
