"""ReAct (Yao et al., 2022): think, act, observe, and go round again until the model can answer.

Good at: tasks where the next move depends on what the last one found, such as looking something up and then
calculating with it. It notices a failed tool call and tries another way.

Bad at: long tasks. It has no plan, so it can wander or go in circles, and every step resends all the steps before it.

The other paradigms that call tools use this same loop.
"""

from dataclasses import dataclass

from pydantic import BaseModel

from agent.context.loop_summary import LoopSummary
from agent.context.repeats import RepeatGuard
from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from llm.messages import Message, system, user
from runtime.context import RunContext
from runtime.events import StopReason


@dataclass(kw_only=True)
class ReActAgent(Agent):
    name = "react"

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        return await think_act_observe(self, ctx, "react_agent", [system(prompt(ctx, "react")), user(task)])


async def think_act_observe(
    agent: Agent,
    ctx: RunContext,
    role: str,
    messages: list[Message],
    *,
    ends_with: str = "",
    shape: type[BaseModel] | None = None,
) -> Answer:
    """Run the loop. `messages` is the whole state, and grows with every thought, action and observation.

    If `ends_with` names a tool, its result ends the loop. That is how one agent hands over to another.
    With a `shape`, the answer is JSON of that shape.
    """
    tools = await agent.tools.offer(ctx, agent.tool_names)
    repeats, summary = RepeatGuard(ctx), LoopSummary(agent, ctx, messages, tools)

    for _ in range(agent.max_steps):
        # Think. The model chooses: a thought with tool calls, or the answer.
        reply = await agent.ask(ctx, role, await summary.fitted(), tools, shape=shape)
        messages.append(reply.message)
        if not reply.tool_calls:
            return Answer.of(reply)

        # Act. All the calls of one turn run at once.
        results = await agent.tools.run_all(ctx, reply.tool_calls, tools)

        # Observe. The results join the conversation, for the next thought.
        messages += repeats.observations(reply.tool_calls, results)
        if any(result.changed_tools for result in results):
            tools = await agent.tools.offer(ctx, agent.tool_names)

        for call, result in zip(reply.tool_calls, results, strict=True):
            if call.name == ends_with and not result.is_error:
                return Answer(result.result)
        if repeats.is_stuck:
            ctx.notice("The model keeps repeating a call, so it is asked for its best answer so far.")
            why: StopReason = "repeating"
            break
    else:
        limit, why = agent.max_steps, "step_limit"
        ctx.notice("The step limit ({limit}) is reached, so the model is asked for its best answer.", limit=limit)

    last_request = [*await summary.fitted(), user(prompt(ctx, "last_answer"))]
    reply = await agent.ask(ctx, role, last_request, tools, shape=shape, may_call=False)
    messages.append(reply.message)
    return Answer.of(reply, why)
