"""Plan-and-Solve (Wang et al., 2023): write the whole plan first, then carry it out step by step.

When a step fails or finds something unexpected, the rest is planned again. `max_plans=1` gives the paper's fixed plan.

Good at: tasks with several parts that can be named in advance. No part gets skipped, and each step's prompt is short.

Bad at: a wrong plan whose steps all work, since nothing then makes it look again. Even the simplest task costs three
model calls.
"""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import system, user
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json, PlanMade, Retrieved, StopReason, ToolResult
from runtime.i18n import t
from runtime.text import citations
from runtime.text.chinese import script_of

SURPRISE = "REPLAN"  # the word with which a step's result asks for a new plan


class Plan(BaseModel):
    steps: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = Field(
        min_length=1, description="one instruction"
    )


@dataclass(kw_only=True)
class PlanAndSolveAgent(Agent):
    name = "plan"

    max_plan_steps: int = 6
    max_plans: int = 2  # the first one included

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        tools = await self.tools.offer(ctx, self.tool_names)
        asked = self._instructed(ctx, [system(prompt(ctx, "writer")), user(task)])
        if await self.llm.would_use_no_tool(ctx, asked, tools, role="planner", model=self.model):
            return await self._without_tools(ctx, task)

        instruction = self._planner(ctx, tools)
        steps, plans = await self._plan(ctx, instruction, task), 1
        results: list[str] = []
        stop_reason: StopReason = "answered"
        while steps:
            number, step = len(results) + 1, steps.pop(0)
            outcome, went_wrong = await self._execute(ctx, task, number, step, results)
            results.append(prompt(ctx, "step_result", number=number, step=step, result=outcome.text))
            if went_wrong and plans < self.max_plans:
                ctx.notice("Step {number} did not go as planned, so the rest is planned again.", number=number)
                so_far = prompt(ctx, "replanner_task", task=task, results="\n".join(results))
                steps, plans = await self._plan(ctx, instruction, so_far), plans + 1
            elif outcome.stop_reason != "answered":
                stop_reason = outcome.stop_reason  # the final answer rests on a forced one

        with ctx.phase("synthesis") as phase:
            request = prompt(phase, "synthesizer_task", task=task, results="\n".join(results))
            if citations.check("\n".join(results), ctx.happened(Retrieved))[0]:  # else it puts brackets around facts
                request += "\n\n" + prompt(phase, "keep_citations")
            if script_of(task):
                request += "\n\n" + prompt(phase, "in_chinese")
            reply = await self.ask(phase, "planner", [system(prompt(phase, "synthesizer")), user(request)])
        return Answer.of(reply, stop_reason)

    def _planner(self, ctx: RunContext, tools: list[Json]) -> str:
        about = {tool["function"]["name"]: tool["function"]["description"] for tool in tools}
        descriptions = "\n".join(f"- {name}: {description}" for name, description in about.items())
        rules = prompt(
            ctx, "planner", limit=self.max_plan_steps, tools=", ".join(about) or "-", descriptions=descriptions
        )
        script = script_of(ctx.task)  # shown English steps, a small model translates the task's names, and badly
        return f"{rules}\n\n{prompt(ctx, f'plan_shapes_{script}' if script else 'plan_shapes')}"

    async def _plan(self, ctx: RunContext, instruction: str, request: str) -> list[str]:
        with ctx.phase("plan") as phase:
            undated = replace(phase, today="")  # a small model writes today's date into a step that asks for another
            plan = await self.ask_for(Plan, undated, "planner", [system(instruction), user(request)])
            if len(plan.steps) > self.max_plan_steps:
                phase.notice(
                    "The plan had {count} steps, and is cut to the first {limit}.",
                    count=len(plan.steps),
                    limit=self.max_plan_steps,
                )
            phase.emit(PlanMade(steps=plan.steps[: self.max_plan_steps]))
        return plan.steps[: self.max_plan_steps]

    async def _without_tools(self, ctx: RunContext, task: str) -> Answer:
        """With no tool there is no result to wait for, so the model follows its whole plan at once, as in the paper."""
        steps = await self._plan(ctx, prompt(ctx, "outliner", limit=self.max_plan_steps), task)
        with ctx.phase("synthesis") as phase:
            request = prompt(phase, "whole_plan", task=task, steps="\n".join(f"- {step}" for step in steps))
            return Answer.of(await self.ask(phase, "executor", [system(prompt(phase, "writer")), user(request)]))

    async def _execute(
        self, ctx: RunContext, task: str, number: int, step: str, results: list[str]
    ) -> tuple[Answer, bool]:
        """The step's result, and whether it went wrong. If the model gives no result at all, the run stops here."""
        with ctx.phase("step", step) as phase:
            request = prompt(phase, "executor_task", task=task, results="\n".join(results) or "-", step=step)
            messages = [system(prompt(phase, "executor", surprise=SURPRISE)), user(request)]
            try:
                outcome = await think_act_observe(self, phase, "executor", messages)
            except ModelError as error:
                reason = str(error)
            else:
                if outcome.text and outcome.stop_reason != "truncated":
                    failed = outcome.stop_reason != "answered" or _every_call_failed(phase)
                    return outcome, failed or SURPRISE in outcome.text
                reason = t("Its result was empty, or cut off at the token limit.")
        raise ModelError(t("Step {number} ({step}) failed. {reason}", number=number, step=step, reason=reason))


def _every_call_failed(step: RunContext) -> bool:
    results = [done for done in step.happened(ToolResult) if done.place.startswith(f"{step.place}/")]
    return bool(results) and all(done.is_error for done in results)
