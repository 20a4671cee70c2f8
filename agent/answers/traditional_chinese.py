"""Answering Traditional Chinese in Traditional Chinese. Most models drift into Simplified, even when told not to."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.core.response import Answer
from agent.prompts import prompt
from llm.messages import Message, text_of
from runtime.context import RunContext
from runtime.text.chinese import in_traditional, script_of

_ASKS_FOR_ANOTHER_SCRIPT = re.compile("簡[體中]|簡化字|[成為用]日[文語]|simplified chinese|japanese", re.IGNORECASE)


def script_rule(ctx: RunContext, history: Sequence[Message] = ()) -> str:
    """A sentence for the end of a system prompt, or nothing."""
    return " " + prompt(ctx, "traditional") if _wants_traditional(ctx.task, history) else ""


def in_users_script(ctx: RunContext, answer: Answer, history: Sequence[Message] = ()) -> Answer:
    if not _wants_traditional(ctx.task, history) or (converted := in_traditional(answer.text)) == answer.text:
        return answer
    ctx.repair("Simplified characters in the answer were changed to Traditional ones.")
    return replace(answer, text=converted)


def _wants_traditional(task: str, history: Sequence[Message]) -> bool:
    """A short follow-up, such as 那明天呢, is often the same in both scripts."""
    earlier = [text_of(message) for message in reversed(history) if message["role"] == "user"]
    return script_of(task, *earlier) == "zh-Hant" and not _ASKS_FOR_ANOTHER_SCRIPT.search(task)
