"""A server without a parser for its model's call syntax passes the call on as text. This makes it a real call."""

import re

from llm.messages import Message, text_of
from llm.repairs.lenient_json import is_cut_off, lenient, strict
from llm.repairs.repair import as_call, unreadable_call
from llm.repairs.textbook_calls import split_off_calls, thought_in
from runtime.context import RunContext
from runtime.events import Json

_CODE = r"(?<=\S)\s*```.*?```|(?<=[^`])`[^`\n]+`"
_CALL = r"<tool_call>(?P<call>.*?)(?:</tool_call>|(?<=})\s*(?=<tool_call>)|\Z)"
# Without <tool_call> around it, a call must start a line, and look like one up to its first parameter.
_BARE_CALL = (
    r"(?<![^\n>])(?P<bare><(?:function=|invoke name=)[^>\n]+>(?=\s*[<{]).*?(?:</(?:function|invoke)>|\Z))"
    r"(?:\s*</tool_call>)?"
)
# Whichever starts first wins: a call inside code is only an example, and code inside a call is an argument.
_CODE_OR_CALL = re.compile(f"(?P<code>{_CODE})|{_CALL}|{_BARE_CALL}|</?function_calls>", re.DOTALL)
# Qwen3-Coder writes <function=NAME><parameter=KEY>. Others write <invoke name="NAME"><parameter name="KEY">.
_FUNCTION = re.compile(r'<(?:function=|invoke name=)"?([\w.-]+)"?>(.*?)(?:</(?:function|invoke)>|\Z)', re.DOTALL)
_PARAMETER = re.compile(r'<parameter(?:=| name=)"?([\w.-]+)"?[^>]*>\n?(.*?)\n?</parameter>', re.DOTALL)


def with_calls_from_text(ctx: RunContext, message: Message, tools: list[Json], *, actions_are_read: bool) -> Message:
    if message.get("tool_calls"):
        return message
    for read in (_in_tags, _as_bare_json, *[_as_in_textbooks] * (not actions_are_read)):
        rest, calls = read(text_of(message), tools)
        if calls:
            ctx.repair("A tool call written as text was turned into a real one.")
            return {**message, "content": rest, "tool_calls": calls}
    return message


def _in_tags(text: str, tools: list[Json]) -> tuple[str, list[Json]]:
    names, calls = {tool["function"]["name"] for tool in tools}, []
    for found in _CODE_OR_CALL.finditer(text):
        calls += _calls_in(found["call"] or "", tools)
        calls += [call for call in _calls_in(found["bare"] or "", tools) if call["function"]["name"] in names]
    return _CODE_OR_CALL.sub(lambda found: found["code"] or "", text).strip(), calls


def _as_bare_json(text: str, tools: list[Json]) -> tuple[str, list[Json]]:
    """JSON may well be the answer, so without tags it counts only if it all calls offered tools."""
    if not (bare := text.strip().removeprefix("[TOOL_CALLS]")).startswith(("{", "[", "```")):
        return text, []
    value, names = lenient(bare), {tool["function"]["name"] for tool in tools}
    found = [as_call(item) for item in (value if isinstance(value, list) else [value])]
    are_calls = re.search("arguments|parameters", bare) and all(c and c["function"]["name"] in names for c in found)
    return "", [call for call in found if call and are_calls]


def _as_in_textbooks(text: str, tools: list[Json]) -> tuple[str, list[Json]]:
    before, calls = split_off_calls(text, tools)
    return thought_in(before), calls


def _calls_in(block: str, tools: list[Json]) -> list[Json]:
    if block.lstrip().startswith("<") and (functions := _FUNCTION.findall(block)):
        value: object = [{"name": name, "args": _parameters_in(inside, name, tools)} for name, inside in functions]
    else:
        value = None if is_cut_off(block) else lenient(block)
    names = "|".join(re.escape(tool["function"]["name"]) for tool in tools) or "(?!)"
    if value is None and re.match(rf"\s*(?:{{.*\bname\b|(?:{names})\b)", block, re.DOTALL):
        raise unreadable_call()
    return [call for item in (value if isinstance(value, list) else [value]) if (call := as_call(item))]


def _parameters_in(inside: str, tool: str, tools: list[Json]) -> Json:
    """Every value is written as text, so the tool's schema decides which are numbers, lists and so on."""
    if inside.lstrip().startswith("{") and not is_cut_off(inside) and isinstance(whole := lenient(inside), dict):
        return whole
    if "<parameter" in _PARAMETER.sub("", inside):  # one was cut off
        raise unreadable_call()
    schema: Json = next((one["function"]["parameters"] for one in tools if one["function"]["name"] == tool), {})
    arguments = {}
    for name, text in _PARAMETER.findall(inside):
        is_text = "'string'" in str(kind := schema.get("properties", {}).get(name, {})) and "items" not in kind
        value = None if is_text else strict(text.strip().lower() if text.strip() in ("True", "False") else text)
        arguments[name] = text if value is None else value
    return arguments
