"""Tool calling for a model that has none: the tools go into the prompt, and the reply is one JSON object.

Requests are translated on the way out and replies on the way back, so an agent sees the native protocol either way.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from pydantic_core import from_json

from llm.backend import Unusable
from llm.lenient_json import is_cut_off, lenient
from llm.llm_response import calls_of
from llm.messages import Message, assistant, text_of, with_instruction, with_user_text
from llm.repair import as_call, unreadable_call
from llm.schema_text import inline_references, sketch
from runtime.context import read_prompt
from runtime.events import Json
from runtime.i18n import t
from runtime.text import fill, one_line

PROMPTS = Path(__file__).parent / "prompts"
MAX_CALLS = 4  # in one constrained reply: a small model may otherwise never close the list
_KEYS = {"thought", "answer"}
_OPENING = re.compile(r'\{\s*"(tool|thought|calls)"\s*:')
_THOUGHT = {"type": "string", "minLength": 1, "maxLength": 240}


def applies(messages: list[Message], tools: list[Json]) -> bool:
    return bool(tools) or any(message["role"] == "tool" for message in messages)


def translate(messages: list[Message], tools: list[Json], *, coached: bool) -> list[Message]:
    """The same conversation in system, user and assistant text alone. `coached` adds examples and reminders."""
    if not tools:
        return with_instruction(_as_text(messages, remind=False), read_prompt(PROMPTS / "answer_only.md"))
    listing = "\n".join(_describe(tool["function"]) for tool in tools)
    instruction = fill(read_prompt(PROMPTS / "tools.md"), {"tools": listing})
    rules, *conversation = with_instruction(messages, instruction)
    return _as_text([rules, *(_examples(tools) if coached else ()), *conversation], remind=coached)


def _examples(tools: list[Json]) -> list[Message]:
    """Told the rules alone, a small model calls a tool for everything and never answers. It has to be shown."""
    offered = {None, *(tool["function"]["name"] for tool in tools)}
    examples = json.loads(read_prompt(PROMPTS / "examples.json"))
    return [
        message
        for example in examples
        if example.get("only_with_tool") in offered and offered.isdisjoint(example.get("not_with_tools", ()))
        for message in example["messages"]
    ]


def _as_text(messages: list[Message], *, remind: bool) -> list[Message]:
    names: dict[str, str] = {}
    plain: list[Message] = []
    request = ""
    for message, following in zip(messages, [*messages[1:], assistant("")], strict=True):
        if message["role"] == "tool":
            result = f"Result of {names.get(message['tool_call_id'], 'the tool')}: {text_of(message)}"
            plain = with_user_text(plain, result)
            if remind and following["role"] == "assistant":
                plain = with_user_text(plain, fill(read_prompt(PROMPTS / "after_results.md"), {"request": request}))
        elif message["role"] == "assistant":
            names |= {call.id: call.name for call in calls_of(message)}
            plain.append(assistant(_as_json(message)))
        elif message["role"] == "user" and isinstance(message["content"], str):
            request = one_line(message["content"].rpartition("\n\n")[2], 200)  # the ask usually comes last
            plain = with_user_text(plain, message["content"])
        else:
            plain.append(message)
    return plain


def _describe(function: Json) -> str:
    arguments = sketch({"properties": {}, **inline_references(function["parameters"])})
    return f"- {function['name']}: {' '.join(function.get('description', '').split())} Arguments: {arguments}"


def _as_json(message: Message) -> str:
    """Spelled as the model itself writes it, so that the runtime's prefix cache still matches."""
    if calls := calls_of(message):
        listed = [{"name": call.name, "arguments": call.arguments} for call in calls]
        return json.dumps({"tool": calls[0].name, "thought": text_of(message), "calls": listed}, ensure_ascii=False)
    return json.dumps({"tool": "none", "answer": text_of(message)}, ensure_ascii=False)


def reply_schema(tools: list[Json]) -> Json:
    """Either a thought with calls that fit their tools, or the answer.

    "tool" comes first, because a small model that has begun a thought always goes on to a call. Choosing between the
    tools' names and "none" is a decision that it can make.
    """
    answer = _object(tool={"const": "none"}, answer={"type": "string", "minLength": 1})
    if not tools:
        return answer
    calls = [
        _object(name={"const": function["name"]}, arguments=_closed(inline_references(function["parameters"])))
        for function in (tool["function"] for tool in tools)
    ]
    listed = {"type": "array", "items": {"anyOf": calls}, "minItems": 1, "maxItems": MAX_CALLS}
    first = {"enum": [tool["function"]["name"] for tool in tools]}
    return {"anyOf": [_object(tool=first, thought=_THOUGHT, calls=listed), answer]}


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


def read_reply(message: Message, tools: list[Json]) -> Message:
    """The native message that the model's JSON stands for. Plain prose is taken as the answer."""
    text = text_of(message).strip()
    is_json = text.startswith(("{", "```json")) or ('"calls"' in text and "<tool_call>" not in text)
    value = lenient(text) if is_json else None
    if is_json and (value is None or is_cut_off(text[text.find("{") :])) and _OPENING.search(text):
        raise unreadable_call()
    if not isinstance(value, dict) or not value or not _follows_the_protocol(value, tools):
        return message  # the answer may well be JSON of its own
    written = value.get("calls") or ([] if "answer" in value or value.get("tool") == "none" else [value])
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


def _follows_the_protocol(value: Json, tools: list[Json]) -> bool:
    if "tool" not in value:
        return "calls" in value or value.keys() <= _KEYS
    is_known = value["tool"] in ("none", *(tool["function"]["name"] for tool in tools))
    return is_known or not value.keys().isdisjoint({"calls", "arguments", *_KEYS})
