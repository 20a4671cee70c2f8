"""Making a conversation fit a model's context window, without ever parting a tool call from its result."""

from collections.abc import Callable
from itertools import pairwise

from llm.messages import Message, text_of
from runtime.text import head_and_tail

_SHORTEST_RESULT = 400  # characters


def shrink(messages: list[Message], budget: int, count: Callable[[list[Message]], int]) -> list[Message]:
    """Give up earlier exchanges, then the middles of tool results, then the earliest steps, until it fits.

    The system message, the current question and the latest step always stay, so the result may still be too long.
    """
    for smaller in (_without_oldest_exchange, _with_shorter_results, _without_oldest_step):
        while count(messages) > budget and (candidate := smaller(messages)) is not None:
            messages = candidate
    return messages


def _questions(messages: list[Message]) -> list[int]:
    """Where each exchange starts. A user message straight after a tool result belongs to the same exchange."""
    roles = ["", *(message["role"] for message in messages)]
    return [index for index, (before, role) in enumerate(pairwise(roles)) if role == "user" and before != "tool"]


def _without_oldest_exchange(messages: list[Message]) -> list[Message] | None:
    starts = _questions(messages)
    return messages[: starts[0]] + messages[starts[1] :] if len(starts) > 1 else None


def _with_shorter_results(messages: list[Message]) -> list[Message] | None:
    longest = max((len(text_of(message)) for message in messages if message["role"] == "tool"), default=0)
    if longest < 2 * _SHORTEST_RESULT:
        return None
    return [
        {**message, "content": head_and_tail(text_of(message), longest // 2)} if message["role"] == "tool" else message
        for message in messages
    ]


def _without_oldest_step(messages: list[Message]) -> list[Message] | None:
    steps = [index for index, message in enumerate(messages) if message.get("tool_calls")]
    return messages[: steps[0]] + messages[steps[1] :] if len(steps) > 1 else None
