"""Making a conversation fit a model's context window, without ever parting a tool call from its result."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

from llm.messages import Message, text_of
from runtime.text.strings import head_and_tail

_SHORTEST_RESULT = 400  # characters


def shrink(messages: list[Message], budget: int, count: Callable[[list[Message]], int]) -> list[Message]:
    """Give up earlier exchanges, then the middles of tool results, then the earliest steps, until it fits.

    The system message, the current question and the latest step always stay, so the result may still be too long.
    """

    def fits(candidate: list[Message]) -> bool:
        return count(candidate) <= budget

    if fits(messages):
        return messages
    messages = _without_oldest(messages, _questions(messages), fits)
    while not fits(messages) and (shorter := _with_shorter_results(messages)):
        messages = shorter
    return _without_oldest(messages, [index for index, one in enumerate(messages) if one.get("tool_calls")], fits)


def _questions(messages: list[Message]) -> list[int]:
    """Where each exchange starts. A user message straight after a tool result belongs to the same exchange."""
    roles = ["", *(message["role"] for message in messages)]
    return [index for index, (before, role) in enumerate(pairwise(roles)) if role == "user" and before != "tool"]


def _without_oldest(messages: list[Message], starts: list[int], fits: Callable[[list[Message]], bool]) -> list[Message]:
    """Leave out as few as will do of the parts that begin at `starts`, and never the last."""

    def going_on_from(start: int) -> list[Message]:
        return messages[: starts[0]] + messages[start:]

    dropped = bisect_left(starts[:-1], True, key=lambda start: fits(going_on_from(start)))
    return going_on_from(starts[dropped]) if dropped else messages


def _with_shorter_results(messages: list[Message]) -> list[Message] | None:
    longest = max((len(text_of(message)) for message in messages if message["role"] == "tool"), default=0)
    if longest < 2 * _SHORTEST_RESULT:
        return None
    return [
        {**message, "content": head_and_tail(text_of(message), longest // 2)} if message["role"] == "tool" else message
        for message in messages
    ]
