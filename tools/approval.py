"""Asking whether a call may be made. The terminal, the page, the API and LINE each bring an `Approver` that asks."""

import asyncio
import json

from llm.llm_client import settings_of
from runtime.context import RunContext
from runtime.errors import Refusal
from runtime.events import Approval, Choice, Json, Question
from runtime.i18n import t, translate_later
from runtime.text.strings import as_keyword

CHANGES = translate_later("It changes something.")
MAY_LEAK = translate_later(
    "It sends this out of the computer. The conversation has private text, and these are not your own words."
)
EVERY_TOOL = "all"

_CHOICES: dict[str, Choice] = {
    **dict.fromkeys(("y", "yes", "是", "是的", "好", "好的", "允许", "允許"), "yes"),
    **dict.fromkeys(("n", "no", "否", "不", "不要", "拒绝", "拒絕"), "no"),
    **dict.fromkeys(("a", "always", "总是", "總是"), "always"),
}


async def require_approval(ctx: RunContext, question: Question) -> None:
    """Raises `Refusal`, worded for the model, unless the answer is yes."""
    async with ctx.keep("asking", asyncio.Lock):  # calls run at once, but a person answers one at a time
        approval = await _answer(ctx, question)
    ctx.emit(approval)
    if approval.answer == "always":
        ctx.allowed.add(question.tool)
    if approval.answer == "no":
        who = "The user did not allow it" if approval.by == "user" else "Nobody is here to allow it"
        raise Refusal(f"This call needs approval. {who}.\nDo not try it again in any form. Tell the user, and go on.")


async def _answer(ctx: RunContext, question: Question) -> Approval:
    if {question.tool, EVERY_TOOL}.intersection(settings_of(ctx).approve_tools):
        return Approval(**vars(question), answer="yes", by="setting")
    if question.tool in ctx.allowed:
        return Approval(**vars(question), answer="yes", by="earlier")
    with ctx.stopwatch.held():
        answer = await ctx.approver(question) if ctx.approver else None
    return Approval(**vars(question), answer=answer or "no", by="user" if answer else "nobody")


def in_words(question: Question) -> str:
    return f"{question.tool} {exactly(question.arguments)}\n{t(question.reason, **question.values)}"


def exactly(arguments: Json) -> str:
    """A character that cannot be seen is spelled out."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in json.dumps(arguments, ensure_ascii=False))


def choice_in(typed: str) -> Choice | None:
    return _CHOICES.get(as_keyword(typed))
