"""Tool calling for a model that has none: the tools go into the prompt, and the reply is one JSON object.

Requests are translated on the way out and replies on the way back, so an agent sees the native protocol either way.
"""

import json
from contextlib import suppress
from pathlib import Path

from pydantic_core import from_json

from llm.backend import Unusable
from llm.lenient_json import lenient
from llm.llm_response import calls_of
from llm.messages import Message, assistant, text_of, user, with_instruction, with_user_text
from llm.repair import as_call
from llm.schema_text import inline_references, sketch
from runtime.context import read_prompt
from runtime.events import Json
from runtime.i18n import t
from runtime.text import fill

PROMPTS = Path(__file__).parent / "prompts"
MAX_CALLS = 4  # in one constrained reply: a small model may otherwise never close the list
_THOUGHT = {"type": "string", "minLength": 1, "maxLength": 240}


def applies(messages: list[Message], tools: list[Json]) -> bool:
    return bool(tools) or any(message["role"] == "tool" for message in messages)


def translate(messages: list[Message], tools: list[Json]) -> list[Message]:
    """The same conversation in system, user and assistant text alone."""
    names: dict[str, str] = {}
    plain: list[Message] = []
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message["role"] == "tool":
            result = f"Result of {names.get(message['tool_call_id'], 'the tool')}: {text_of(message)}"
            plain = with_user_text(plain, result)
            if tools and (following is None or following["role"] == "assistant"):
                plain = with_user_text(plain, read_prompt(PROMPTS / "after_results.md"))
        elif message["role"] == "assistant":
            names |= {call.id: call.name for call in calls_of(message)}
            plain.append(assistant(_as_json(message)))
        elif message["role"] == "user" and isinstance(message["content"], str):
            plain = with_user_text(plain, message["content"])
        else:
            plain.append(message)
    if not tools:
        return with_instruction(plain, read_prompt(PROMPTS / "answer_only.md"))
    listing = "\n".join(_describe(tool["function"]) for tool in tools)
    rules, *conversation = with_instruction(plain, fill(read_prompt(PROMPTS / "tools.md"), {"tools": listing}))
    return [rules, *_examples(), *conversation]


def _examples() -> list[Message]:
    """Told the rules alone, a small model calls a tool for everything and never answers. It has to be shown."""
    text = fill(read_prompt(PROMPTS / "examples.md"), {"after_results": read_prompt(PROMPTS / "after_results.md")})
    return [(assistant if index % 2 else user)(turn) for index, turn in enumerate(text.split("\n---\n"))]


def _describe(function: Json) -> str:
    arguments = sketch({"properties": {}, **inline_references(function["parameters"])})
    return f"- {function['name']}: {' '.join(function.get('description', '').split())} Arguments: {arguments}"


def _as_json(message: Message) -> str:
    """Spelled as the model itself writes it, so that the runtime's prefix cache still matches."""
    if calls := calls_of(message):
        listed = [{"name": call.name, "arguments": call.arguments} for call in calls]
        return json.dumps({"thought": text_of(message), "calls": listed}, ensure_ascii=False)
    return json.dumps({"answer": text_of(message)}, ensure_ascii=False)


def reply_schema(tools: list[Json]) -> Json:
    """Either a thought with calls that fit their tools, or the answer."""
    answer = _object(answer={"type": "string", "minLength": 1})
    if not tools:
        return answer
    calls = [
        _object(name={"const": function["name"]}, arguments=_closed(inline_references(function["parameters"])))
        for function in (tool["function"] for tool in tools)
    ]
    listed = {"type": "array", "items": {"anyOf": calls}, "minItems": 1, "maxItems": MAX_CALLS}
    return {"anyOf": [_object(thought=_THOUGHT, calls=listed), answer]}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _closed(parameters: Json) -> Json:
    return {"type": "object", "additionalProperties": False, **parameters}


def partial_words(text: str) -> str:
    """The answer or the thought in a reply that is not complete yet."""
    with suppress(ValueError, AttributeError):
        partial = from_json(text, allow_partial="trailing-strings")
        if isinstance(words := partial.get("answer") or partial.get("thought"), str):
            return words
    return ""


def read_reply(message: Message) -> Message:
    """The native message that the model's JSON stands for. Plain prose is taken as the answer."""
    text = text_of(message).strip()
    is_json = text.startswith(("{", "```json")) or ('"calls"' in text and "<tool_call>" not in text)
    value = lenient(text) if is_json else None
    if not isinstance(value, dict) or not {"thought", "calls", "answer"} & value.keys():
        return message
    written = value.get("calls") or [value]
    found = [as_call(item) for item in (written if isinstance(written, list) else [written])]
    calls = {json.dumps(call["function"]): call for call in found if call}  # small models list a call twice
    if calls:
        return {**message, "content": str(value.get("thought") or ""), "tool_calls": list(calls.values())}
    if (answer := value.get("answer")) is None:
        raise Unusable(
            t("the reply had neither a tool call nor an answer"),
            'Reply with one JSON object that has either "calls" or "answer".',
        )
    return {**message, "content": answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)}
