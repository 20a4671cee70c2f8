"""Tool calls in the text form of the ReAct paper, in the spellings that papers, frameworks and tutorials use.

Action: calculator {"expression": "6*7"}      Action: calculator(expression="6*7")
Action 1: Calculator[6*7]                     Action: {"action": "calculator", "action_input": "6*7"}
Action: calculator
Action Input: 6*7
"""

import json
import re
from contextlib import suppress

from llm.repairs.lenient_json import is_cut_off, lenient
from llm.repairs.repair import as_call, unreadable_call
from llm.repairs.textbook_arguments import arguments_in
from runtime.events import Json


def _label(words: str) -> str:
    return rf"\*{{0,3}}(?:{words}) ?\d*\*{{0,3}}[:：]\*{{0,3}}"


_ACTION_LABEL = _label("Action|ACTION|action|行动|行動|动作|動作")
_INPUT_LABEL = _label("(?i:(?:Action[ _])?Input|Arguments|Args)|[行动動]+作?[输輸]入")
_ACTION = re.compile(
    rf"(?:(?P<line>^[ \t#>-]*)|(?<![\w`])(?=\*{{0,3}}Action)){_ACTION_LABEL}\s*"
    rf"(?:(?:```\w*\n)?[`\[\"*]{{0,2}}(?P<tool>[A-Za-z_][\w.-]*)[`\]\"*]{{0,2}}|(?=\{{|```))"
    rf"(?P<gap>\s*)(?P<input>{_INPUT_LABEL})?[ \t]*",
    re.MULTILINE,
)
# The model cannot know a result yet, so all from here on is invented.
_OBSERVATION = re.compile(rf"(?:^[ \t#>-]*|(?<= )){_label('Observation|观察|觀察')}", re.MULTILINE)
_INVENTED = re.compile(
    rf"{_OBSERVATION.pattern}|^[ \t#>-]*(?:{_label('(?i:observation|(?:final )?answer)|最[终終]答案')}|PAUSE\b)",
    re.MULTILINE,
)
_OPENS_A_TRACE = re.compile(rf"\s*(?:```\w*\s*)?{_label('Question|Thought|Action|思考')}")
_THOUGHT_LABEL = re.compile(rf"\A\s*(?:```\w*\s*)?{_label('Thought|思考')}\s*")
_ANSWER_LABEL = re.compile(rf"^{_label('(?:Final )?Answer')}", re.MULTILINE)
_BRINGS_AN_EXAMPLE = re.compile(r"example|for instance|like this|such as|例如|比如|示例|範例|[举舉]例", re.IGNORECASE)
_NO_ACTION = ("finish", "none", "no")


def split_off_calls(text: str, tools: list[Json]) -> tuple[str, list[Json]]:
    """The words before the first action, and the calls up to the first invented result. Raises `Unusable`."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    is_a_trace = bool(_OPENS_A_TRACE.match(text))

    def next_call(position: int) -> re.Match[str] | None:
        return next(
            (found for found in _ACTION.finditer(text, position) if _is_a_call(found, schemas, is_a_trace)), None
        )

    if not (first := next_call(0)):
        if is_a_trace and _pretends_to_act(text):
            raise unreadable_call()
        return text, []
    before = text[: first.start()]
    is_an_example = not is_a_trace and (before.count("```") % 2 or _BRINGS_AN_EXAMPLE.search(before))
    if is_an_example or _ANSWER_LABEL.search(before):
        return text, []

    calls: dict[str, Json] = {}
    action: re.Match[str] | None = first
    while action:
        position = _past_any_json(text, action.end())  # a label inside it is only part of an argument
        end = invented.start() if (invented := _INVENTED.search(text, position)) else len(text)
        following = found if (found := next_call(position)) and found.start() < end else None
        call = _call(action, text[action.end() : following.start() if following else end], schemas)
        calls[json.dumps(call["function"])], action = call, following  # small models list a call twice
    return before, list(calls.values())


def thought_in(before: str) -> str:
    return _THOUGHT_LABEL.sub("", before).strip()


def _is_a_call(found: re.Match[str], schemas: Json, is_a_trace: bool) -> bool:
    """In a reply that is no trace, "Action: weather permitting, we go" is just a line of the answer."""
    rest = found.string[found.end() : found.end() + 200]
    if found["line"] is None and not is_a_trace:
        return False
    if not found["tool"]:
        return bool(re.search(r'"(action|name|tool)"\s*:\s*"(?!Final Answer)', rest))
    has_arguments = bool(found["input"]) or rest[:1] in ("{", "(", "[")
    if _offered(found["tool"], schemas) in schemas:
        return is_a_trace or has_arguments or rest[:1] in ("", ":") or "\n" in found["gap"]
    return is_a_trace and has_arguments and found["tool"].lower() not in _NO_ACTION


def _pretends_to_act(text: str) -> bool:
    action = re.search(rf"^{_ACTION_LABEL}\s*(\w*)", _ANSWER_LABEL.split(text)[0], re.MULTILINE)
    return bool(action and action[1].lower() not in _NO_ACTION and _OBSERVATION.search(text, action.end()))


def _past_any_json(text: str, position: int) -> int:
    with suppress(ValueError, RecursionError):
        if text[position : position + 1] == "{":
            return json.JSONDecoder(strict=False).raw_decode(text, position)[1]
    return position


def _offered(name: str, schemas: Json) -> str:
    name = name.removeprefix("functions.").rstrip(".")
    return name if name in schemas else next((one for one in schemas if one.lower() == name.lower()), name)


def _call(action: re.Match[str], written: str, schemas: Json) -> Json:
    tool, written, is_labelled = action["tool"], written.strip(), bool(action["input"])
    if tool is None:
        if not isinstance(blob := None if is_cut_off(written) else lenient(written), dict):
            raise unreadable_call()
        tool, is_labelled = str(blob.get("action") or blob.get("name") or blob.get("tool")), True
        given: object = next(
            (blob[key] for key in ("action_input", "arguments", "parameters", "args") if key in blob), {}
        )
        written = given if isinstance(given, str) else json.dumps(given)
    name = _offered(tool, schemas)
    schema = schemas.get(name, {"required": ["input"]})  # an unknown tool is refused later, with the list of tools
    arguments = arguments_in(written, schema, is_labelled=is_labelled)
    if arguments is None or not (call := as_call({"name": name, "args": arguments})):
        raise unreadable_call()
    return call
