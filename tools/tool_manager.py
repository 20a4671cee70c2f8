"""Registers tools, offers them to the model, and runs its calls. As a script, it shows and tries every tool."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # the project, in place of this folder

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import cache

from pydantic_core import to_json

from llm.llm_response import ToolCall
from runtime.context import RunContext
from runtime.errors import PlaygroundError, ToolError, UsageError, describe
from runtime.events import Json, ToolRequest, ToolResult
from runtime.i18n import t
from runtime.secrets import redact
from runtime.settings import Settings, get_settings
from runtime.text import head_and_tail, well_formed
from tools.tool import MAX_RESULT_CHARACTERS, FunctionTool, Tool

_REFUSED_NAMES = {"search"}  # DashScope keeps this one for itself

AnyTool = Tool | Callable[..., object]
Discover = Callable[[RunContext], Awaitable[Sequence[Tool]]]


class ToolManager:
    """`discover` finds more tools, such as those of MCP servers. It is not called until one may be needed."""

    def __init__(
        self, tools: Iterable[AnyTool] = (), *, discover: Discover | None = None, settings: Settings | None = None
    ) -> None:
        self._tools: dict[str, Tool] = {}
        self._discover, self._settings = discover, settings
        for tool in tools:
            self.register(tool)

    def register(self, tool: AnyTool) -> str:
        """Returns the name that the model will see: the tool's own, unless that is taken or providers refuse it."""
        tool = tool if isinstance(tool, Tool) else FunctionTool(tool)
        name = base = re.sub(r"[^A-Za-z0-9_-]+", "_", tool.name)[:64]
        if not base.strip("_") or base in _REFUSED_NAMES:
            name = base = f"{base.strip('_')}_tool".lstrip("_")
        number = 1
        while self._tools.setdefault(name, tool) is not tool:
            name = f"{base[:60]}_{(number := number + 1)}"
        return name

    async def select(self, ctx: RunContext, names: Sequence[str] | None = None) -> dict[str, Tool]:
        """The tools called `names`, or all of them."""
        if self._discover and (names is None or not self._tools.keys() >= set(names)):
            for tool in await self._discover(ctx):
                self.register(tool)
        if unknown := [name for name in names or () if name not in self._tools]:
            raise UsageError(
                t(
                    "There is no tool called {name}. Choose from: {known}; or load it with --plugin.",
                    name=unknown[0],
                    known=", ".join(self._tools),
                )
            )
        return {name: self._tools[name] for name in (self._tools if names is None else names)}

    async def offer(self, ctx: RunContext, names: Sequence[str] | None = None) -> list[Json]:
        """The tools' schemas, as the model is sent them."""

        async def read(ctx: RunContext) -> list[Json]:
            return [_schema(ctx, name, tool) for name, tool in (await self.select(ctx, names)).items()]

        return await ctx.lookup("tools", read)

    async def run_all(self, ctx: RunContext, calls: Sequence[ToolCall], offered: Sequence[Json]) -> list[ToolResult]:
        """Run all the calls at once. The results are in the order of the calls."""
        running = [asyncio.ensure_future(self.run(ctx, call.name, call.arguments, offered)) for call in calls]
        try:
            return await asyncio.gather(*running)
        finally:
            for task in running:
                task.cancel()

    def run(self, ctx: RunContext, name: str, arguments: Json, offered: Sequence[Json]) -> Awaitable[ToolResult]:
        """A failure is a result too, worded so that the model can do something about it."""
        allowed = [schema["function"]["name"] for schema in offered]

        async def live(ctx: RunContext, request: ToolRequest) -> ToolResult:
            try:
                text, failed = await self._execute(ctx, request, allowed), False
            except PlaygroundError as error:
                text, failed = f"Error: {error}", True
            except Exception as error:
                text, failed = f"Error: {request.name} failed with {describe(error)}", True
            limit = MAX_RESULT_CHARACTERS if failed else self._tools[request.name].max_result_characters
            return ToolResult(result=head_and_tail(well_formed(redact(text)), limit), is_error=failed)

        return ctx.call("tool", ToolRequest(name=name, arguments=arguments), live)

    async def _execute(self, ctx: RunContext, request: ToolRequest, allowed: list[str]) -> str:
        if request.name not in allowed:
            raise ToolError(f"Unknown tool {request.name!r}. The tools are: {', '.join(allowed) or 'none'}.")
        tool = (await self.select(ctx, [request.name]))[request.name]
        arguments = tool.validate(request.arguments)
        seconds = tool.timeout or (self._settings or get_settings()).tool_timeout
        try:
            async with asyncio.timeout(seconds) as limit:
                value = await tool.run(arguments, ctx)
        except TimeoutError:
            if not limit.expired():
                raise
            raise ToolError(f"{request.name} timed out after {seconds:g} s. Try another way.") from None
        text = value if isinstance(value, str) else to_json(value, fallback=str).decode()
        return text if text.strip() else "(no output)"


def _schema(ctx: RunContext, name: str, tool: Tool) -> Json:
    function = {"name": name, "description": tool.describe(ctx), "parameters": tool.parameters}
    return {"type": "function", "function": function}


@cache
def get_tool_manager() -> ToolManager:
    """The built-in tools, and those of the configured MCP servers."""
    from tools.builtin.calculator import CALCULATOR
    from tools.builtin.mcp_tool import McpDiscovery
    from tools.builtin.memory_tool import memory_tools
    from tools.builtin.rag_tool import RagTool

    return ToolManager([CALCULATOR, RagTool(), *memory_tools()], discover=McpDiscovery())


if __name__ == "__main__":
    from runtime.terminal import run_program
    from tools.self_check import check_tools

    run_program(check_tools)
