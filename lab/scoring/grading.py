"""Grading one run of a task, with whichever scorers the task asks for."""

import inspect
import json
from collections.abc import Callable
from dataclasses import replace

from pydantic import BaseModel, Field

from agent.answers.numbers import expected_quantity
from agent.answers.statements import plain
from agent.answers.verdicts import Verdict, verdict_on
from lab.scoring.checks import Outcome, problem_with_the_language, problem_with_the_words, problems_with_the_run
from lab.scoring.helper import Helper
from lab.scoring.programs import passes_tests, reaches_target
from lab.scoring.task import PROMPTS, Task
from llm.messages import system, user
from runtime.errors import ModelError, located
from runtime.i18n import t
from runtime.own_copies import own_copy
from runtime.text.strings import head_and_tail
from runtime.threads import in_thread, within

OwnScorer = Callable[..., object]  # it takes the reply and the task, and the Outcome too if it has a parameter `run`

OWN_SCORER_SECONDS = 60
OWN_SCORERS: dict[str, OwnScorer] = {}  # from plugins, by name


class Judgement(BaseModel):
    reason: str = Field(description="one or two sentences")  # first, so that the model has looked before it judges
    meets_the_rubric: bool


async def grade(task: Task, outcome: Outcome, judge: Helper) -> tuple[Verdict, dict[str, bool]]:
    """The verdict, and whether each kind of check passed. A run that failed has no reply, and passes none."""
    reply = outcome.reply
    verdict = Verdict(False) if reply is None else await _grade_the_reply(task, reply, outcome, judge)
    problems = {"answer": problem_with_the_words(task, reply or "")} if task.checks_the_answer else {}
    problems |= problems_with_the_run(task, outcome)
    if task.reply_language:
        problems["reply_language"] = problem_with_the_language(task, reply or "")
    passed = {name: reply is not None and not problem for name, problem in problems.items()}
    if task.checks_the_answer and not verdict.correct:
        passed["answer"] = False
    if reply is not None and any(problems.values()):
        verdict = replace(verdict, correct=False, reason=" ".join(filter(None, problems.values())))
    return verdict, passed


async def _grade_the_reply(task: Task, reply: str, outcome: Outcome, judge: Helper) -> Verdict:
    if task.kind == "tests":
        return await passes_tests(reply, task.setup, task.tests)
    if task.kind == "expression" and (target := expected_quantity(plain(task.answers[0]))):
        return reaches_target(reply, task.numbers, target.value)
    if task.kind == "judge":
        return await _ask_the_judge(task, reply, outcome, judge)
    if task.kind in OWN_SCORERS:
        return await _own_verdict(own_copy(OWN_SCORERS[task.kind]), task, outcome)
    verdicts = await in_thread(lambda: [verdict_on(reply, answer, task.kind, task.asked) for answer in task.answers])
    return max(verdicts or [Verdict(True)], key=lambda one: (bool(one.correct), one.correct is not None))


async def _ask_the_judge(task: Task, reply: str, outcome: Outcome, judge: Helper) -> Verdict:
    ctx, rubric = judge.context(), task.rubric or "The reply gives one of the reference answers, in any words."
    case = {"task": task.asked, "rubric": rubric, "references": task.answers, "reply": head_and_tail(reply, 12_000)}
    if len(outcome.messages) > 2:  # a rubric may be about how the whole talk went
        case |= {"before_the_reply": head_and_tail(json.dumps(outcome.messages[:-1], ensure_ascii=False), 12_000)}
    messages = [system(ctx.prompt(PROMPTS / "judge.md")), user(json.dumps(case, ensure_ascii=False, indent=1))]
    try:
        judgement = await judge.llm.structured(ctx, messages, Judgement, model=judge.model)
    except ModelError as error:
        return Verdict(reason=t("The judge failed: {reason}", reason=error))
    return Verdict(judgement.meets_the_rubric, reason=judgement.reason)


def sees_the_run(scorer: OwnScorer) -> bool:
    return "run" in inspect.signature(scorer).parameters


async def _own_verdict(scorer: OwnScorer, task: Task, outcome: Outcome) -> Verdict:
    more = {"run": outcome} if sees_the_run(scorer) else {}
    try:
        correct = await within(OWN_SCORER_SECONDS, lambda: scorer(outcome.reply, task.model_dump(), **more))
    except Exception as error:
        return Verdict(reason=t("The scorer failed: {reason}", reason=located(error)))
    if correct not in (True, False, None):
        return Verdict(reason=t("The scorer must return True, False or None."))
    return Verdict(None if correct is None else bool(correct))
