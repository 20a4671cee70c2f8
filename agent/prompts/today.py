"""Telling the model the user's date.

It goes with the user's message, and not into the instruction. The start of the prompt is then the same on every day,
so it stays cached, and a small model overlooks a date that stands anywhere else.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from agent.prompts import prompt
from llm.llm_response import LLMResponse
from llm.messages import Example, Message, text_of, user
from runtime.context import RunContext
from runtime.text.chinese import script_of


def with_date(ctx: RunContext, messages: Sequence[Message]) -> Sequence[Message]:
    """The date goes in front of the latest message that holds the user's words, and stays there as others follow."""
    if not ctx.today:
        return messages
    dated = ctx.keep("dated", dict[int, Message])  # by identity
    places = [index for index, message in enumerate(messages) if id(message) in dated]
    for index in places or reversed(range(len(messages))):
        message = messages[index]
        if (
            message["role"] == "user"
            and not isinstance(message, Example)
            and isinstance(message["content"], str)
            and ctx.task in message["content"]
        ):
            dated[id(message)] = message
            return [*messages[:index], with_note(ctx, message, ctx.today, ctx.task), *messages[index + 1 :]]
    return messages


def with_note(ctx: RunContext, message: Message, when: str, in_language_of: str) -> Message:
    return user(f"{_note(ctx, when, in_language_of)}\n\n{text_of(message)}")


def without_date(ctx: RunContext, reply: LLMResponse) -> LLMResponse:
    """A small model sometimes begins its reply as the request began."""
    may_have_it = ctx.today and reply.text.startswith(("(", "（"))
    rest = reply.text.removeprefix(_note(ctx, ctx.today, ctx.task)).strip() if may_have_it else ""
    return reply if rest in ("", reply.text) else replace(reply, message=reply.message | {"content": rest})


def _note(ctx: RunContext, when: str, in_language_of: str) -> str:
    day = date.fromisoformat(when)
    if script := script_of(in_language_of):
        weekday = "一二三四五六日"[day.weekday()]
        return prompt(ctx, f"today_{script}", year=day.year, month=day.month, day=day.day, weekday=weekday)
    return prompt(ctx, "today", year=day.year, month=f"{day:%B}", day=day.day, weekday=f"{day:%A}")
