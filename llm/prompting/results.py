"""What a model has just got from its tools. That decides how it is helped to read it."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import takewhile

from llm.llm_response import ToolCall, calls_of
from llm.messages import Message, text_of
from runtime.events import Json

NOTHING_FOUND = "Nothing found"  # how the result of a search that has no hit begins


@dataclass(frozen=True)
class Results:
    text: str
    are_of_a_search: bool
    are_empty: bool
    are_repeated: bool  # the model has made these calls before, since the user last spoke, and has learned nothing
    exhausted: frozenset[str] = frozenset()  # the searches that have found nothing twice

    def leave_open(self, tool: Json) -> bool:
        """After a search with no hit, a small model would try the calculator and the weather too."""
        searches = is_a_search(tool["parameters"].get("properties", ()))
        return tool["name"] not in self.exhausted and (searches or not self.are_empty)


def is_a_search(parameters: Container[str]) -> bool:
    """Of a tool, or of a call."""
    return "query" in parameters


def _this_turn(messages: Sequence[Message]) -> list[Message]:
    """Since the user last spoke, the latest first."""
    return list(takewhile(lambda message: message["role"] != "user", reversed(messages)))


def first_tool_of_the_turn(messages: Sequence[Message], chosen: str | None) -> str | None:
    return [chosen, *(calls[0].name for message in _this_turn(messages) if (calls := calls_of(message)))][-1]


def latest_results(messages: Sequence[Message]) -> Results:
    turn = _this_turn(messages)
    results = {message["tool_call_id"]: text_of(message) for message in turn if message["role"] == "tool"}
    latest, *earlier = [calls for message in turn if (calls := calls_of(message))] or [[]]
    texts = [results[call.id] for call in latest]

    def is_repeated(call: ToolCall) -> bool:
        same = (one for calls in earlier for one in calls if (one.name, one.arguments) == (call.name, call.arguments))
        return any(is_a_search(call.arguments) or results[call.id].startswith(results[one.id]) for one in same)

    misses = Counter(
        call.name for calls in (latest, *earlier) for call in calls if results[call.id].startswith(NOTHING_FOUND)
    )
    return Results(
        text="\n".join(texts),
        are_of_a_search=any(
            is_a_search(call.arguments) and not results[call.id].startswith("Error:") for call in latest
        ),
        are_empty=bool(texts) and all(text.startswith(NOTHING_FOUND) for text in texts),
        are_repeated=bool(latest) and all(map(is_repeated, latest)),
        exhausted=frozenset(name for name, count in misses.items() if count > 1),
    )
