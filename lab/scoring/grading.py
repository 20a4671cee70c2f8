"""Grading one run of a task, with whichever scorers the task asks for."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from agent.answers.numbers import expected_quantity
from agent.answers.statements import plain
from agent.answers.verdicts import Verdict, verdict_on
from lab.scoring.checks import problem_with_the_language, problem_with_the_words, problems_with_the_run
from lab.scoring.programs import passes_tests, reaches_target
from lab.scoring.task import PROMPTS, Task
from llm.llm_client import LLMClient
from llm.messages import system, user
from runtime.context import RunContext
from runtime.errors import ModelError, located
from runtime.events import Json
from runtime.i18n import t
from runtime.text.strings import head_and_tail
from runtime.threads import in_thread, within

OwnScorer = Callable[[str, Json], object]
Judge = tuple[LLMClient, str | None]  # a client, and its model

OWN_SCORER_SECONDS = 60
OWN_SCORERS: dict[str, OwnScorer] = {}  # from plugins, by name


class Judgement(BaseModel):
    reason: str = Field(description="one or two sentences")  # first, so that the model has looked before it judges
    meets_the_rubric: bool


async def grade(
    task: Task, reply: str | None, sources: Sequence[str], calls: Sequence[Json], judge: Judge
) -> tuple[Verdict, dict[str, bool]]:
    """The verdict, and whether each kind of check passed. A run that failed has no reply, and passes none."""
    verdict = Verdict(False) if reply is None else await _grade_the_reply(task, reply, judge)
    problems = {"answer": problem_with_the_words(task, reply or "")} if task.checks_the_answer else {}
    problems |= problems_with_the_run(task, calls, sources)
    if task.reply_language:
        problems["reply_language"] = problem_with_the_language(task, reply or "")
    passed = {name: reply is not None and not problem for name, problem in problems.items()}
    if task.checks_the_answer and not verdict.correct:
        passed["answer"] = False
    if reply is not None and any(problems.values()):
        verdict = replace(verdict, correct=False, reason=" ".join(filter(None, problems.values())))
    return verdict, passed


async def _grade_the_reply(task: Task, reply: str, judge: Judge) -> Verdict:
    if task.kind == "tests":
        return await passes_tests(reply, task.setup, task.tests)
    if task.kind == "expression" and (target := expected_quantity(plain(task.answers[0]))):
        return reaches_target(reply, task.numbers, target.value)
    if task.kind == "judge":
        return await _ask_the_judge(task, reply, *judge)
    if task.kind in OWN_SCORERS:
        return await _own_verdict(OWN_SCORERS[task.kind], task, reply)
    verdicts = await in_thread(lambda: [verdict_on(reply, answer, task.kind, task.asked) for answer in task.answers])
    return max(verdicts or [Verdict(True)], key=lambda one: (bool(one.correct), one.correct is not None))


async def _ask_the_judge(task: Task, reply: str, llm: LLMClient, model: str | None) -> Verdict:
    ctx, rubric = RunContext(), task.rubric or "The reply gives one of the reference answers, in any words."
    case = {"task": task.asked, "rubric": rubric, "references": task.answers, "reply": head_and_tail(reply, 12_000)}
    messages = [system(ctx.prompt(PROMPTS / "judge.md")), user(json.dumps(case, ensure_ascii=False, indent=1))]
    try:
        judgement = await llm.structured(ctx, messages, Judgement, model=model)
    except ModelError as error:
        return Verdict(reason=t("The judge failed: {reason}", reason=error))
    return Verdict(judgement.meets_the_rubric, reason=judgement.reason)


async def _own_verdict(scorer: OwnScorer, task: Task, reply: str) -> Verdict:
    try:
        correct = await within(OWN_SCORER_SECONDS, lambda: scorer(reply, task.model_dump()))
    except Exception as error:
        return Verdict(reason=t("The scorer failed: {reason}", reason=located(error)))
    if correct not in (True, False, None):
        return Verdict(reason=t("The scorer must return True, False or None."))
    return Verdict(None if correct is None else bool(correct))
