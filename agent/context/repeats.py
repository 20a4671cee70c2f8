"""Noticing that a tool loop goes in circles: the same call, with the same result, again and again."""

import json
from collections import Counter
from collections.abc import Sequence

from agent.prompts import prompt
from llm.llm_response import ToolCall
from llm.messages import Message, tool_result
from runtime.context import RunContext
from runtime.events import ToolResult

MAX_REPEATS = 3  # the model is told from the second on


class RepeatGuard:
    def __init__(self, ctx: RunContext) -> None:
        self._ctx, self._seen = ctx, Counter[str]()
        self.is_stuck = False

    def observations(self, calls: Sequence[ToolCall], results: Sequence[ToolResult]) -> list[Message]:
        """Each result under the id of its call, with a warning if the model has had it before."""
        keys, messages = set(), []
        for call, result in zip(calls, results, strict=True):
            keys.add(key := json.dumps([call.name, call.arguments, result.result], sort_keys=True))
            text = result.result
            if self._seen[key]:
                self._ctx.notice("{tool} was called the same way again. The model is told so.", tool=call.name)
                text += "\n\n" + prompt(self._ctx, "repeated_call")
            messages.append(tool_result(call.id, text))
        self._seen.update(keys)
        self.is_stuck = all(self._seen[key] >= MAX_REPEATS for key in keys)
        return messages
