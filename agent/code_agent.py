"""Code as action (PAL, Gao et al., 2023; CodeAct, Wang et al., 2024): the model writes a program, and Python runs it.

It is ReAct with another kind of action. The tools are functions in the program, variables last from one program to the
next, and what a program prints, or its error, is the observation.

Good at: exact work of many steps. The model only says how to get the result, and one loop can call a tool many times.

Bad at: tasks that are about words. And a program that runs without an error may still work out the wrong thing.
"""

from dataclasses import dataclass

from agent.answers.code import split_program
from agent.context.loop_summary import LoopSummary
from agent.core.agent import Agent
from agent.core.response import Answer
from agent.prompts import prompt
from llm.messages import assistant, dialogue, system, user
from runtime.context import RunContext
from runtime.events import StopReason
from runtime.text.chinese import script_of
from tools.builtin.sandbox.interpreter import Interpreter


@dataclass(kw_only=True)
class CodeAgent(Agent):
    name = "code"

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        python = Interpreter(self.tools, await self.tools.offer(ctx, self.tool_names))
        instruction = prompt(ctx, "coder", python=await python.offer(ctx))
        messages = [system(instruction), *dialogue(prompt(ctx, "coder_example")), user(task)]
        summary, seen = LoopSummary(self, ctx, messages), set[tuple[str, str]]()
        reminder = "\n\n" + prompt(ctx, "in_chinese") if script_of(task) else ""  # code draws a model into English
        why: StopReason = "step_limit"

        for _ in range(self.max_steps):
            # Think, and write a program. A reply without one is the answer.
            reply = await self.ask(ctx, "code_agent", await summary.fitted())
            words, program = split_program(reply.text)
            if not program or reply.truncated:
                return Answer.of(reply) if reply.truncated else Answer(words)

            # Act: run it in the sandbox. Observe: its output, or its error, joins the conversation.
            ran = await python.execute(ctx, program)
            messages.append(assistant(f"{words}\n```python\n{program}\n```".strip()))
            messages.append(user(prompt(ctx, "coder_output", output=ran.result) + reminder))

            # A traceback numbers the programs, so two errors never read the same.
            if (outcome := (program, "failed" if ran.is_error else ran.result)) in seen:
                why = "repeating"
                break
            seen.add(outcome)

        ctx.notice("No more programs are run, so the model is asked for its best answer so far.")
        messages[-1] = user(f"{messages[-1]['content']}\n\n{prompt(ctx, 'coder_last_answer')}")
        return Answer.of(await self.ask(ctx, "code_agent", await summary.fitted()), why)
