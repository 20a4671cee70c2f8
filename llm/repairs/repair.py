"""Making a raw reply fit the protocol. Every change is reported as a repair."""

import json
import secrets
from collections.abc import Container
from typing import Any

from llm.backends.base import Unusable
from llm.messages import Message, text_of
from llm.repairs.lenient_json import is_cut_off, lenient, strict
from runtime.context import RunContext
from runtime.events import Json
from runtime.i18n import t


def split_thinking(text: str) -> tuple[str, str]:
    """Returns the <think> block and the rest. Some models write only the closing tag."""
    opened = text.lstrip().startswith("<think>")
    thinking, closed, rest = text.partition("</think>")
    is_quoted = thinking.endswith("`") or thinking[-1:] + rest[:1] in ('""', "''", "“”", "「」")
    is_inside_a_call = "<tool_call>" in thinking and "</tool_call>" in rest.partition("<tool_call>")[0]
    is_mentioned = (
        "<think>" in thinking or is_quoted or is_inside_a_call or (thinking.endswith(" ") and rest[:1] in " .,")
    )
    if not opened and (not closed or is_mentioned):
        return "", text  # the reply only mentions the tags
    return thinking.strip().removeprefix("<think>").strip(), rest.lstrip()


def without_thinking(ctx: RunContext, message: Message) -> Message:
    _, rest = split_thinking(text_of(message))
    if rest == text_of(message):
        return message
    ctx.repair("The model's private reasoning was taken out of its reply.")
    return {**message, "content": rest}


def as_call(value: Any) -> Json | None:
    """A tool call in the protocol's form, from any of the shapes that models write."""
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict) or not isinstance(name := value.get("name", value.get("tool")), str):
        return None
    arguments: Any = next((value[key] for key in ("arguments", "parameters", "args") if key in value), {})
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": new_call_id(), "type": "function", "function": {"name": name, "arguments": text}}


def new_call_id() -> str:
    return f"call_{secrets.token_hex(6)}"


def unreadable_call() -> Unusable:
    return Unusable(t("a tool call was not valid JSON"), "Your tool call was not valid JSON. Make the call again.")


def with_sound_calls(ctx: RunContext, message: Message, used_ids: Container[str | None]) -> Message:
    """Give every call an id of its own and arguments that are a JSON object. Servers refuse anything else."""
    if not message.get("tool_calls"):
        return message
    calls, given = [], set()
    for call in message["tool_calls"]:
        name, call_id = call["function"]["name"], call.get("id")
        if not name:
            raise Unusable(t("a tool call had no name"), "Your tool call had no name. Make the call again.")
        if not isinstance(call_id, str) or not call_id or call_id in used_ids or call_id in given:
            call_id = new_call_id()
            ctx.repair("The call to {tool} had no id of its own, and was given one.", tool=name)
        given.add(call_id)
        arguments = _sound_arguments(ctx, name, call["function"]["arguments"])
        calls.append({**call, "id": call_id, "function": {"name": name, "arguments": arguments}})
    return {**message, "tool_calls": calls}


def _sound_arguments(ctx: RunContext, tool: str, text: str) -> str:
    if isinstance(strict(text), dict):
        return text
    if text.strip() in ("", "null"):
        return "{}"
    if is_cut_off(text) or not isinstance(arguments := lenient(text), dict):
        raise Unusable(
            t("the arguments for {tool} were not valid JSON", tool=tool),
            f"The arguments of your call to {tool} were not a JSON object. Make the call again.",
        )
    ctx.repair("The arguments for {tool} were not valid JSON, and were repaired.", tool=tool)
    return json.dumps(arguments, ensure_ascii=False)
