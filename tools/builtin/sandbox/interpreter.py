"""The Python of the `code` agent: variables last from program to program, and the agent's tools are functions."""

import keyword
import re
from collections.abc import Container, Iterator, Sequence
from functools import partial

from llm.llm_client import settings_of
from llm.prompting.schema_text import inline_references, signature
from llm.repairs.lenient_json import strict
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.events import Json, ToolRequest, ToolResult
from tools.builtin.sandbox.common import Limits
from tools.builtin.sandbox.selection import described, ready_sandbox
from tools.builtin.sandbox.session import Call, Session
from tools.tool import Tool
from tools.tool_manager import ToolManager

PYTHON = "python"


class Interpreter(Tool):
    """Each program is a tool call, and the calls that it makes lie inside that one. So all of them are recorded."""

    name = PYTHON
    description = "Run a Python program."
    parameters = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}  # noqa: RUF012
    timeout = 24 * 3600  # the sandbox limits the code's time, and each tool has a limit of its own

    def __init__(self, tools: ToolManager, offered: Sequence[Json], limits: Limits | None = None) -> None:
        self._tools, self._offered, self._limits = tools, offered, limits or Limits()
        self._functions: dict[str, Json] = {}
        for function in (tool["function"] for tool in offered):
            self._functions[_in_python(function["name"], self._functions)] = function
        self._manager = ToolManager([self])
        self._session: Session | None = None
        self.lacked_something = False  # the last program failed for want of a module, a thread or the like
        self._programs: dict[str, str] = {}  # by place: what ran there, or nothing if the sandbox did not outlive it

    def describe(self, ctx: RunContext) -> str:
        functions = (
            f"- {name}({_signature(one)}): {' '.join(one['description'].split())}"
            for name, one in self._functions.items()
        )
        return "\n".join([described(settings_of(ctx)), *functions])

    async def offer(self, ctx: RunContext) -> str:
        """What the model should be told about it."""
        return str((await self._manager.offer(ctx))[0]["function"]["description"])

    async def execute(self, ctx: RunContext, program: str) -> ToolResult:
        return await self._manager.run(ctx, PYTHON, {"code": program}, [{"function": {"name": PYTHON}}])

    async def run(self, arguments: Json, ctx: RunContext) -> str:
        session = self._session or await self._start(ctx)
        self._session, self._programs[ctx.place] = None, ""
        ending = await session.run(arguments["code"], partial(self._call_tool, ctx))
        self._session, self._programs[ctx.place] = session, arguments["code"]
        self.lacked_something = "lacking" in ending.notes
        if ending.failed:
            raise ToolError(ending.output.rstrip() or "The program failed, and printed nothing.")
        return ending.output.rstrip() or "The program ran, and printed nothing."

    def close(self) -> None:
        if self._session:
            self._session.close()

    async def _start(self, ctx: RunContext) -> Session:
        """In a fork, or after a program was stopped, the earlier programs run again to bring their variables back.

        Their tools are not called again: they get the results that were recorded.
        """
        session: Session = (await ready_sandbox(settings_of(ctx))).open_session(list(self._functions), self._limits)
        ctx.resources.callback(session.close)
        for earlier in ctx.happened(ToolRequest):
            is_a_program = earlier.name == PYTHON and _parent(earlier.place) == _parent(ctx.place)
            if is_a_program and earlier.place != ctx.place:
                results = (done for done in ctx.happened(ToolResult) if _parent(done.place) == earlier.place)
                code = self._programs.get(earlier.place, str(earlier.arguments["code"]))
                try:
                    await session.run(code, partial(self._answer_as_recorded, results))
                except ToolError:
                    if not code:
                        raise
                    self._programs[earlier.place] = ""
                    return await self._start(ctx)
        return session

    async def _call_tool(self, ctx: RunContext, call: Call) -> Json:
        if problem := self._problem_with(call):
            return {"error": problem}
        function = self._functions[call.call]
        parameters = _parameters(function)
        arguments = dict(zip(parameters.values(), call.arguments, strict=False))
        arguments |= {parameters.get(name, name): value for name, value in call.keywords.items()}
        return _as_value(await self._tools.run(ctx, function["name"], arguments, self._offered))

    async def _answer_as_recorded(self, results: Iterator[ToolResult], call: Call) -> Json:
        if problem := self._problem_with(call):
            return {"error": problem}
        return _as_value(next(results, ToolResult(result="This call was not recorded.", is_error=True)))

    def _problem_with(self, call: Call) -> str:
        if call.call not in self._functions:
            return f"There is no function called {call.call}."
        most = len(_parameters(self._functions[call.call]))
        return f"{call.call} takes at most {most} arguments." if len(call.arguments) > most else ""


def _in_python(name: str, taken: Container[str]) -> str:
    """A name that a program can write, so from_ for from, and user_id for user-id."""
    name = re.sub(r"\W|^(?=\d)", "_", name)
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def _parameters(function: Json) -> dict[str, str]:
    """The tool's own names for them, by their names in a program."""
    names: dict[str, str] = {}
    for name in inline_references(function["parameters"]).get("properties", ()):
        names[_in_python(name, names)] = name
    return names


def _signature(function: Json) -> str:
    schema, names = inline_references(function["parameters"]), _parameters(function)
    required = [name for name, own in names.items() if own in schema.get("required", ())]
    return signature(
        {"properties": {name: schema["properties"][own] for name, own in names.items()}, "required": required}
    )


def _as_value(done: ToolResult) -> Json:
    """A result that is JSON, such as a number or a list, arrives as that value. Any other arrives as a text."""
    if done.is_error:
        return {"error": done.result.removeprefix("Error: ")}
    return {"value": done.result if (value := strict(done.result)) is None else value}


def _parent(place: str) -> str:
    return place.rpartition("/")[0]
