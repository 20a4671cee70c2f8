"""The orchestrator's plan: tool calls that may use each other's results, and so form a graph."""

import asyncio
import json
import re
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel, ConfigDict

from llm.prompting.schema_text import inline_references
from llm.repairs.lenient_json import strict
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.events import Json, ToolResult
from runtime.threads import all_of
from tools.tool_manager import ToolManager

# #E1 is the result of the call E1, and #E1.rows[0].city a part of it.
_REFERENCE = re.compile(r"#(E\d+)(?![A-Za-z0-9])((?:\.[^\W\d]\w*|\[\d+\])*)")


class PlannedCall(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    tool: str
    arguments: Json = {}

    @property
    def needs(self) -> list[str]:
        return list(dict.fromkeys(found[0] for found in _REFERENCE.findall(json.dumps(self.arguments))))

    def __str__(self) -> str:
        return f"#{self.id} = {self.tool}({json.dumps(self.arguments, ensure_ascii=False)})"


class CallPlan(BaseModel):
    calls: list[PlannedCall]

    @classmethod
    def using(cls, tools: list[Json], most: int) -> type["CallPlan"]:
        """This shape, with the tools spelled out in its schema. That is how the planner learns of them."""

        def spell_out(schema: Json) -> None:
            del schema["properties"]["calls"]["title"]
            choices = [_call_schema(tool["function"], most) for tool in tools]
            schema["properties"]["calls"] |= {"items": {"anyOf": choices}, "maxItems": most}

        class Plan(CallPlan):
            model_config = ConfigDict(json_schema_extra=spell_out)

        return Plan

    def flaw(self, tools: list[Json], most: int) -> str | None:
        """Why the plan cannot be run, worded for the planner."""
        names, ids = [tool["function"]["name"] for tool in tools], [call.id for call in self.calls]
        if len(ids) > most:
            return f"It has {len(ids)} calls, and the limit is {most}."
        for call in self.calls:
            if call.tool not in names:
                return f"There is no tool called {call.tool}. The tools are: {', '.join(names)}."
            if ids.count(call.id) > 1:
                return f"Two calls have the id {call.id}."
            if missing := [needed for needed in call.needs if needed not in ids]:
                return f"{call.id} uses #{missing[0]}, but no call has that id."
        try:
            TopologicalSorter({call.id: call.needs for call in self.calls}).prepare()
        except CycleError as cycle:
            return f"These calls wait for each other in a cycle: {' -> '.join(cycle.args[1])}."
        return None


def _call_schema(function: Json, most: int) -> Json:
    parameters = inline_references(function["parameters"])
    reference = {"type": "string", "pattern": "^#E[0-9]+", "description": "#id"}
    fields = {
        name: field if not isinstance(field, dict) or field.get("type") == "string" else {"anyOf": [field, reference]}
        for name, field in parameters.get("properties", {}).items()
    }
    parts = {
        "id": {"type": "string", "pattern": "^E[0-9]{1,3}$"},
        "tool": {"const": function["name"], "description": function["description"]},
        "arguments": {"additionalProperties": False, **parameters, "properties": fields},
    }
    return {"type": "object", "properties": parts, "required": list(parts), "additionalProperties": False}


async def run_calls(ctx: RunContext, calls: list[PlannedCall], manager: ToolManager, tools: list[Json]) -> list[str]:
    """Start each call as soon as those it needs have ended. Returns a report on each, whether it worked or not."""
    schemas = {tool["function"]["name"]: tool["function"]["parameters"].get("properties", {}) for tool in tools}

    async def run(ctx: RunContext, call: PlannedCall) -> ToolResult:
        results = {needed: await running[needed] for needed in call.needs}
        try:
            arguments = {
                name: _filled(value, results, as_text=_takes_text(schemas[call.tool].get(name)))
                for name, value in call.arguments.items()
            }
        except ToolError as error:
            ctx.notice("{call} was not run: {reason}", call=f"#{call.id}", reason=str(error))
            return ToolResult(result=f"Not run: {error}", is_error=True)
        return await manager.run(ctx, call.tool, arguments, tools)

    # Each gets its place in the run now, so that replay does not depend on which call ends first.
    running = {call.id: asyncio.ensure_future(run(ctx.child("call"), call)) for call in calls}
    results = await all_of(running.values())
    return [
        f"{call}\n{'FAILED' if result.is_error else 'Result'}: {result.result}"
        for call, result in zip(calls, results, strict=True)
    ]


def _takes_text(schema: object) -> bool:
    if not isinstance(schema, dict):
        return False
    return "string" in schema.get("type", ()) or any(map(_takes_text, schema.get("anyOf", ())))


def _filled(value: Any, results: dict[str, ToolResult], *, as_text: bool = False) -> Any:
    """`value`, with results in place of its references."""
    if isinstance(value, list):
        return [_filled(item, results) for item in value]
    if isinstance(value, dict):
        return {key: _filled(item, results) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if whole := _REFERENCE.fullmatch(value):
        text = _text_at(whole, results)
        return text if as_text or (parsed := strict(text)) is None else parsed
    # In brackets, -3 stays negative under a power.
    return _REFERENCE.sub(lambda found: re.sub(r"^-[\d.]+$", r"(\g<0>)", _text_at(found, results)), value)


def _text_at(reference: re.Match[str], results: dict[str, ToolResult]) -> str:
    name, path = reference.groups()
    if results[name].is_error:
        raise ToolError(f"it needs #{name}, which failed.")
    text = results[name].result
    part = strict(body := re.sub(r"^HTTP 2\d\d\n", "", text))
    if path and part is None and body.startswith(("{", "[{")):
        raise ToolError(f"the result of #{name} is not whole JSON, so it has no part {path}.")
    if not (path and isinstance(part, dict | list)):
        return text + path
    try:
        for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
            part = part[key or int(index)]
    except (LookupError, TypeError):
        raise ToolError(f"the result of #{name} has no part {path}.") from None
    return part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
