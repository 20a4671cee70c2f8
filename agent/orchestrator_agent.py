"""Orchestrator (ReWOO, Xu et al., 2023; LLMCompiler, Kim et al., 2023): plan every tool call, then run them at once.

Good at: questions that need several lookups that can be named in advance. However many tools it calls, it makes three
model calls, and waits only as long as the slowest chain of calls.

Bad at: tasks where the next move depends on reading a result. A result can be passed into another call, but no model
sees it before the end, so a failed call is reported and not tried again.
"""

from dataclasses import dataclass, field

from pydantic import BaseModel, Field

from agent.answers.traditional_chinese import in_users_script, script_rule
from agent.context.history import words_only
from agent.core.agent import Agent
from agent.core.conversation import Conversation
from agent.core.options import NOT_AN_OPTION
from agent.core.response import Answer
from agent.parts.call_plan import CallPlan, PlannedCall, run_calls
from agent.prompts import prompt
from llm.messages import Message, assistant, dialogue, system, text_of, user
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json, PlanMade, Retrieved, Rewritten
from runtime.i18n import t


class Rewrite(BaseModel):
    question: str = Field(pattern=r"\S")


@dataclass(kw_only=True)
class OrchestratorAgent(Agent):
    """Each `run` is one turn of the same conversation."""

    name = "orchestrator"

    max_calls: int = 16  # in one plan
    max_plans: int = 3  # attempts at a plan that can be run
    conversation: Conversation = field(default_factory=Conversation, metadata=NOT_AN_OPTION)

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        history = words_only(await self.conversation.history(ctx, self, dated=False))
        tools = await self.tools.offer(ctx, self.tool_names)

        question = await self._rewrite(ctx, task, history)
        calls = await self._plan(ctx, question, tools) if tools else []
        reports = []
        if calls:
            with ctx.phase("execution") as phase:
                reports = await run_calls(phase, calls, self.tools, tools)
        answer = await self._synthesise(ctx, task, question, history, reports)

        await self.conversation.save(ctx, [user(task), assistant(answer.text)])
        return answer

    async def _rewrite(self, ctx: RunContext, task: str, history: list[Message]) -> str:
        """The planner sees no conversation, so "and tomorrow?" has to become a whole question."""
        with ctx.phase("rewrite") as phase:
            earlier = "\n".join(f"{message['role']}: {text_of(message)}" for message in history)
            messages = [
                system(prompt(phase, "rewriter") + script_rule(phase, history)),
                *dialogue(prompt(phase, "rewriter_examples")),
                user(prompt(phase, "rewriter_task", conversation=earlier or "-", task=task)),
            ]
            question = (await self.ask_for(Rewrite, phase, "llm", messages)).question
            phase.emit(Rewritten(question=question))
        return question

    async def _plan(self, ctx: RunContext, question: str, tools: list[Json]) -> list[PlannedCall]:
        with ctx.phase("plan") as phase:
            examples = dialogue(prompt(phase, "call_planner_examples"))
            messages = [system(prompt(phase, "call_planner")), *examples, user(question)]
            for _ in range(self.max_plans):
                plan = await self.ask_for(CallPlan.using(tools, self.max_calls), phase, "planner", messages)
                if not (flaw := plan.flaw(tools, self.max_calls)):
                    phase.emit(PlanMade(steps=list(map(str, plan.calls))))
                    return plan.calls
                phase.notice("The plan cannot be run, and goes back to the planner: {flaw}", flaw=flaw)
                messages += [assistant(plan.model_dump_json()), user(prompt(phase, "call_planner_retry", flaw=flaw))]
        raise ModelError(t("No plan could be run: {flaw} Reword the question, or use another model.", flaw=flaw))

    async def _synthesise(
        self, ctx: RunContext, task: str, question: str, history: list[Message], reports: list[str]
    ) -> Answer:
        """With an empty plan there are no reports, and the question is answered directly."""
        with ctx.phase("synthesis") as phase:
            request = task
            if reports:
                request = prompt(phase, "call_results", task=task, question=question, results="\n".join(reports))
                if ctx.happened(Retrieved):
                    request += " " + prompt(phase, "keep_citations")
            messages = [system(prompt(phase, "answerer") + script_rule(phase, history)), *history, user(request)]
            return in_users_script(phase, Answer.of(await self.ask(phase, "llm", messages)), history)
