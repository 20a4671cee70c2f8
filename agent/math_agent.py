"""Math tutor: ReAct with a specialist's tools, and checks that do not depend on the model.

Arithmetic goes to the calculator. A harder problem is planned with `step_decomposer`, its formulas are looked up, and
SymPy computes it exactly and substitutes each solution back. The model chooses the steps and explains them.

Good at: school and first-year problems, where a model's own algebra slips.

Bad at: proofs, and misread problems. The tools solve exactly the equation they are given, also a wrong one.
"""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from agent.answers.traditional_chinese import in_users_script, script_rule
from agent.checks.final_answer import split_ending, was_computed, with_ending
from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import system, user
from runtime.context import RunContext
from runtime.errors import ModelError
from tools.builtin.calculator.tool import CALCULATOR
from tools.builtin.math.toolset import math_tools


class Ending(BaseModel):
    final_answer: str = Field(pattern=r"\S", description="the result alone")


@dataclass(kw_only=True)
class MathAgent(Agent):
    name = "math"
    brings_tools = True

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        tutor = self.with_tools(lambda: [CALCULATOR, *math_tools()], shared=[])
        messages = [system(prompt(ctx, "math") + script_rule(ctx)), user(task)]
        answer = await think_act_observe(tutor, ctx, "llm", messages)
        if answer.stop_reason == "truncated":
            return answer

        explanation, final = split_ending(answer.text)
        if not (final := final or await self._ask_for_ending(ctx, task, answer.text)):
            return in_users_script(ctx, answer)

        text = with_ending(ctx, explanation, final, computed=await was_computed(ctx, final))
        return in_users_script(ctx, Answer(text, answer.stop_reason))

    async def _ask_for_ending(self, ctx: RunContext, task: str, solution: str) -> str:
        ctx.repair("The explanation marks no final answer, so the model is asked for it.")
        request = prompt(ctx, "math_ending", task=task, solution=solution)
        try:
            return (await self.ask_for(Ending, ctx, "llm", [user(request)])).final_answer
        except ModelError:
            ctx.notice("The model gave no final answer, so the explanation stands unchecked.")
            return ""
