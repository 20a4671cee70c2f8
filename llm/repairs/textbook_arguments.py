"""The arguments of a call that was written as text: as JSON, as in Python, or as one bare value."""

import ast
import json
import re
from contextlib import suppress
from itertools import accumulate

from llm.repairs.lenient_json import is_cut_off, lenient
from runtime.events import Json


def arguments_in(written: str, schema: Json, *, is_labelled: bool) -> Json | None:
    """None if they cannot be read. After a label such as "Action Input:", a bare value may have several lines."""
    properties = schema.get("properties", {})
    parameters = list(dict.fromkeys([*schema.get("required", ()), *properties]))
    if re.match(r"[:(\[]?\s*(```\w*\s*)?\{", written):
        value = None if is_cut_off(written) else lenient(written[written.index("{") :])
        return value if isinstance(value, dict) else None
    if fenced := re.match(r"```\w*\n(.*?)\n?```", written, re.DOTALL):
        return {parameters[0]: fenced[1]} if parameters else None

    whole = written.removeprefix(":").strip("`\n ")
    text = whole if is_labelled else whole.partition("\n")[0].strip("` ")
    if text in ("", "()", "[]", "None", "null"):
        return {}
    bare = text[1:-1] if text[0] + text[-1] in ("()", "[]") and _is_one_group(text) else text
    for source in (whole, f"({bare})"):
        if (arguments := _as_in_python(source, parameters)) is not None:
            texts = {name for name in arguments if properties.get(name, {}).get("type") == "string"}
            return {name: str(value) if name in texts else value for name, value in arguments.items()}
    if not parameters or is_cut_off(bare) or (not is_labelled and re.match(r"\(?\w+\s*=\s*[\"']", bare)):
        return None
    return {parameters[0]: re.sub(rf"^{re.escape(parameters[0])}\s*[=:]\s*", "", bare)}


def _is_one_group(text: str) -> bool:
    """(1+2) is, and (1+2)*(3+4) is not."""
    return all(accumulate((character in "([") - (character in ")]") for character in text[:-1]))


def _as_in_python(source: str, parameters: list[str]) -> Json | None:
    """Only literal values count, under names that the tool has. Nothing is run."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        call = ast.parse(f"tool{source}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and len(call.args) <= len(parameters):
            named = [*zip(parameters, call.args, strict=False), *((one.arg, one.value) for one in call.keywords)]
            if all(name in parameters for name, _ in named):
                return dict(json.loads(json.dumps({name: _literal(value) for name, value in named})))
    return None


def _literal(node: ast.expr) -> object:
    """Models write true and null as in JSON."""
    return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)
