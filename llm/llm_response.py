"""A model's reply as an agent sees it: clean, whichever provider it came from."""

import json
from dataclasses import dataclass
from functools import cached_property

from llm.messages import Message, text_of
from runtime.events import Json


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Json


@dataclass(frozen=True)
class LLMResponse:
    message: Message  # append this to the conversation as it is
    truncated: bool = False

    @property
    def text(self) -> str:
        return text_of(self.message).strip()

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        return calls_of(self.message)


def calls_of(message: Message) -> list[ToolCall]:
    return [
        ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls") or ()
    ]
