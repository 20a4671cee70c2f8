"""Chat messages, in the OpenAI format.

They are plain dictionaries because providers add fields of their own that must be sent back untouched. A message is
never changed once it is in a list: make a new one instead.
"""

from typing import Any

from runtime.events import Json

Message = Json


class Example(dict[str, Any]):
    """A message of a worked example. It is the same for every task, so the embedded model need read it only once."""


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def tool_result(call_id: str, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def answered_call(message: Message) -> str | None:
    return message.get("tool_call_id")


def dialogue(text: str) -> list[Message]:
    """Worked examples from a prompt file: the user's and the assistant's turns, with a line of --- between them."""
    return [Example((assistant if index % 2 else user)(turn)) for index, turn in enumerate(text.split("\n---\n"))]


def text_of(message: Message) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content or "")


def reasoning_of(message: Message) -> str:
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return reasoning if isinstance(reasoning, str) else ""


def with_instruction(messages: list[Message], instruction: str) -> list[Message]:
    """Add to the system message. Many chat templates allow only one, at the start."""
    if messages and messages[0]["role"] == "system":
        return [system(f"{text_of(messages[0])}\n\n{instruction}"), *messages[1:]]
    return [system(instruction), *messages]


def with_user_text(messages: list[Message], text: str) -> list[Message]:
    """Add words from the user. Some chat templates refuse two user messages in a row."""
    if messages and messages[-1]["role"] == "user" and isinstance(messages[-1]["content"], str):
        return [*messages[:-1], user(f"{messages[-1]['content']}\n\n{text}")]
    return [*messages, user(text)]
