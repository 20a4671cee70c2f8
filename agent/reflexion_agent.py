"""Reflexion (Shinn et al., 2023): try, get feedback from outside, write down the lesson, and try again.

In Reflection a model judges the draft. Here the verdict comes from running something: your command or function, or
else tests, which are the examples in the task and a few that the model writes. It never sees a scorer's tests.

Good at: code, and whatever else a program can check. A failed test is a fact that the model cannot argue with.

Bad at: mistakes that the tests miss, and tests that are themselves wrong. Seeing a failure is also not the same as
knowing how to mend it.
"""

from dataclasses import dataclass

from agent.checks.outside_check import CheckedAgent
from agent.checks.own_tests import OwnTests
from agent.core.response import Answer
from agent.prompts import prompt
from llm.messages import assistant, system, user
from runtime.context import RunContext

LESSONS_KEPT = 3  # as in the paper


@dataclass(kw_only=True)
class ReflexionAgent(CheckedAgent):
    name = "reflexion"

    max_trials: int = 3

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        start = messages = [system(prompt(ctx, "direct")), user(task)]  # so the first trial is a plain answer
        tests, lessons, trials = OwnTests(self, task), list[str](), list[tuple[float, Answer]]()

        while True:
            # Try.
            with ctx.phase("trial") as phase:
                attempt = Answer.of(await self.ask(phase, "llm", messages))

            # Get feedback from outside.
            feedback = await (self.check_outside(ctx, attempt.text) if self.has_check else tests.run(ctx, attempt.text))
            if feedback is None:
                ctx.notice("Nothing can test this answer. For a task that is not code, give --option command=...")
                return attempt
            if feedback.passed:
                return attempt
            trials.append((feedback.score if attempt.is_whole else -1, attempt))
            if len(trials) == self.max_trials:
                break

            # Write down the lesson. It is all that the next trials keep of the earlier ones, beside the latest.
            with ctx.phase("lesson") as phase:
                so_far = [*start, assistant(attempt.text)]
                request = prompt(phase, "lesson_task", feedback=feedback.text)
                lessons.append((await self.ask(phase, "llm", [*so_far, user(request)])).text)
            kept = "\n".join(f"- {lesson}" for lesson in lessons[-LESSONS_KEPT:])
            messages = [*so_far, user(prompt(ctx, "retry_task", feedback=feedback.text, lessons=kept))]

        ctx.notice("No trial passed. The answer is the one that came closest, and among equals the first.")
        best = max(trials, key=lambda trial: trial[0])[1]
        return Answer(best.text, "step_limit") if best.is_whole else best
