"""Answering Traditional Chinese in Traditional Chinese. Most models drift into Simplified, even when told not to."""

import re
from dataclasses import replace

from agent.core.response import Answer
from agent.prompts import prompt
from runtime.chinese import in_traditional, script_of
from runtime.context import RunContext

_ASKS_FOR_ANOTHER_SCRIPT = re.compile("簡[體化中]|日[文語]|[翻轉][譯成為]|simplified|japanese", re.IGNORECASE)


def script_rule(ctx: RunContext) -> str:
    """A sentence for the end of a system prompt, or nothing."""
    return " " + prompt(ctx, "traditional") if _wants_traditional(ctx.task) else ""


def in_users_script(ctx: RunContext, answer: Answer) -> Answer:
    if not _wants_traditional(ctx.task) or (converted := in_traditional(answer.text)) == answer.text:
        return answer
    ctx.repair("Simplified characters in the answer were changed to Traditional ones.")
    return replace(answer, text=converted)


def _wants_traditional(task: str) -> bool:
    return script_of(task) == "zh-Hant" and not _ASKS_FOR_ANOTHER_SCRIPT.search(task)
