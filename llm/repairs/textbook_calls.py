"""Tool calls in the text form of the ReAct paper, in the spellings that papers, frameworks and tutorials use.

Action: calculator {"expression": "6*7"}      Action: calculator(expression="6*7")
Action 1: Calculator[6*7]                     Action: {"action": "calculator", "action_input": "6*7"}
Action: calculator
Action Input: 6*7
"""

import ast
import json
import re
from contextlib import suppress
from itertools import accumulate, pairwise

from llm.repairs.lenient_json import is_cut_off, lenient
from llm.repairs.repair import as_call, unreadable_call
from runtime.events import Json


def _label(words: str) -> str:
    return rf"\**(?:{words}) ?\d*\**[:：]\**"


_ACTION = re.compile(
    rf"(?:(?=\**Action)(?<!\w)|^[ \t#>-]*){_label('Action|ACTION|action|行动|行動|动作|動作')}\s*"
    rf"(?:`?(?P<tool>[A-Za-z_][\w.-]*)`?|(?=\{{|```))\s*"
    rf"(?P<input>{_label('(?i:Action[ _]Input)|行动输入|行動輸入|动作输入|動作輸入')})?[ \t]*",
    re.MULTILINE,
)
# The model cannot know a result yet, so all from here on is invented.
_INVENTED = re.compile(
    rf"^[ \t#>-]*(?:{_label('Observation|(?:Final )?Answer|观察|觀察|最[终終]答案')}|PAUSE\b)",
    re.MULTILINE | re.IGNORECASE,
)
_OPENS_A_TRACE = re.compile(rf"\s*(?:```\w*\s*)?{_label('Thought|Action|思考')}")
_THOUGHT_LABEL = re.compile(rf"\A\s*(?:```\w*\s*)?{_label('Thought|思考')}\s*")


def split_off_calls(text: str, tools: list[Json]) -> tuple[str, list[Json]]:
    """The words before the first action, and the calls up to the first invented result. Raises `Unusable`."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    actions = [found for found in _ACTION.finditer(text) if _is_a_call(found, text, schemas)]
    if not actions or not _is_a_trace(text[: actions[0].start()]):
        return text, []
    end = invented.start() if (invented := _INVENTED.search(text, actions[0].end())) else len(text)
    actions = [found for found in actions if found.start() < end]
    stops = [later.start() for _, later in pairwise(actions)] + [end]
    calls = [
        _call(found["tool"], text[found.end() : stop], schemas) for found, stop in zip(actions, stops, strict=True)
    ]
    different = {json.dumps(call["function"]): call for call in calls}  # small models list a call twice
    return text[: actions[0].start()], list(different.values())


def _is_a_trace(before: str) -> bool:
    """Whether an action after these words is the model's own, and not an example inside an answer."""
    return not re.search(rf"^{_label('(?:Final )?Answer')}", before, re.MULTILINE) and (
        before.count("```") % 2 == 0 or bool(_OPENS_A_TRACE.match(before))
    )


def thought_in(before: str) -> str:
    return _THOUGHT_LABEL.sub("", before).strip()


def _is_a_call(found: re.Match[str], text: str, schemas: Json) -> bool:
    rest = text[found.end() : found.end() + 200]
    if not found["tool"]:
        return bool(re.search(r'"(action|name|tool)"\s*:\s*"(?!Final Answer)', rest))
    if _offered(found["tool"], schemas) in schemas:
        return True
    looks_like_one = found["input"] or rest[:1] in ("{", "(", "[")
    return bool(looks_like_one and _OPENS_A_TRACE.match(text)) and found["tool"].lower() not in ("finish", "none")


def _offered(name: str, schemas: Json) -> str:
    name = name.removeprefix("functions.").rstrip(".")
    return name if name in schemas else next((one for one in schemas if one.lower() == name.lower()), name)


def _call(tool: str | None, written: str, schemas: Json) -> Json:
    written = written.strip()
    if tool is None:
        if not isinstance(blob := None if is_cut_off(written) else lenient(written), dict):
            raise unreadable_call()
        tool = str(blob.get("action") or blob.get("name") or blob.get("tool"))
        given: object = next(
            (blob[key] for key in ("action_input", "arguments", "parameters", "args") if key in blob), {}
        )
        written = given if isinstance(given, str) else json.dumps(given)
    name = _offered(tool, schemas)
    schema = schemas.get(name, {"required": ["input"]})  # an unknown tool is refused later, with the list of tools
    parameters = list(dict.fromkeys([*schema.get("required", ()), *schema.get("properties", ())]))
    if (arguments := _arguments(written, parameters)) is None or not (
        call := as_call({"name": name, "args": arguments})
    ):
        raise unreadable_call()
    return call


def _arguments(written: str, parameters: list[str]) -> Json | None:
    if re.match(r"[:(\[]?\s*(```\w*\s*)?\{", written):
        value = None if is_cut_off(written) else lenient(written[written.index("{") :])
        return value if isinstance(value, dict) else None
    line = written.partition("\n")[0].removeprefix(":").strip("` ")
    if line in ("", "()", "[]", "None", "null"):
        return {}
    bare = line[1:-1] if line[0] + line[-1] in ("()", "[]") and _is_one_group(line) else line
    for source in (written.strip("`\n "), f"({bare})"):
        if (arguments := _as_python_arguments(source, parameters)) is not None:
            return arguments
    if not parameters or is_cut_off(bare) or re.match(r"\w+\s*=\s*[\"']", bare):
        return None
    return {parameters[0]: re.sub(rf"^{re.escape(parameters[0])}\s*[=:]\s*", "", bare)}


def _is_one_group(line: str) -> bool:
    """(1+2) is, and (1+2)*(3+4) is not."""
    return all(accumulate((character in "([") - (character in ")]") for character in line[:-1]))


def _as_python_arguments(source: str, parameters: list[str]) -> Json | None:
    """Only literal values count. Nothing is run."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        call = ast.parse(f"tool{source}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and len(call.args) <= len(parameters):
            named = [*zip(parameters, call.args, strict=False), *((one.arg, one.value) for one in call.keywords)]
            return dict(json.loads(json.dumps({name: _literal(value) for name, value in named})))
    return None


def _literal(node: ast.expr) -> object:
    """Models write true and null as in JSON."""
    return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)
