"""Registers tools, offers them to the model, and runs its calls. As a script, it shows and tries every tool."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # the project, in place of this folder
    runpy.run_module("tools.self_check", run_name="__main__")  # it exits when it is done

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import cache, partial

from pydantic_core import to_json

from llm.llm_client import client_of, settings_of
from llm.llm_response import ToolCall
from llm.prompting.results import NOTHING_FOUND, is_a_search
from runtime.context import RunContext
from runtime.errors import PlaygroundError, Refusal, RunStopped, ToolError, UsageError, describe
from runtime.events import PRIVATE, PUBLIC, Blocked, Json, Question, ToolRequest, ToolResult
from runtime.i18n import t
from runtime.own_copies import own_copy
from runtime.secrets import redact
from runtime.settings import Shared, get_settings
from runtime.text.strings import head_and_tail, well_formed
from runtime.threads import all_of, in_thread
from tools.approval import CHANGES, MAY_LEAK, require_approval
from tools.builtin import catalog
from tools.builtin.mcp_tool import McpDiscovery
from tools.privacy import may_leak
from tools.tool import MAX_RESULT_CHARACTERS, FunctionTool, Tool

_REFUSED_NAMES = {"search"}  # DashScope keeps this one for itself

AnyTool = Tool | Callable[..., object]


class UnknownTool(UsageError):
    pass


class ToolManager:
    def __init__(self, tools: Iterable[AnyTool] = ()) -> None:
        self._tools: dict[str, Tool] = {}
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
        """The tools called `names`, or all the usual ones."""
        known = await self._known(ctx, names)
        if unknown := [name for name in names or () if name not in known]:
            raise _unknown_tool(unknown[0], known)
        usual = sorted(known, key=lambda name: known[name].personal)  # listed early, memory is picked for everything
        return {name: own_copy(known[name]) for name in (usual if names is None else names)}

    async def _known(self, ctx: RunContext, names: Sequence[str] | None) -> dict[str, Tool]:
        return self._tools

    def plus(self, own: Callable[[], Iterable[AnyTool]], shared: Sequence[str] | None = None) -> "ToolManager":
        """A manager for one agent. Its usual tools are `own()`, and of this one's the `shared`, by default all."""
        return _Extended(self, own, shared)

    async def offer(self, ctx: RunContext, names: Sequence[str] | None = None) -> list[Json]:
        """The tools' schemas, as the model is sent them."""

        async def read(ctx: RunContext) -> list[Json]:
            tools = await self.select(ctx, names)  # describing one may wait for a database
            (offered := ctx.keep("offered", dict[str, Tool])).clear()
            offered.update(tools)
            return await in_thread(lambda: [_schema(ctx, name, tool) for name, tool in tools.items()])

        return await ctx.lookup("tools", read)

    async def run_all(self, ctx: RunContext, calls: Sequence[ToolCall], offered: Sequence[Json]) -> list[ToolResult]:
        """Run all the calls at once. The results are in the order of the calls."""
        return await all_of(self.run(ctx, call.name, call.arguments, offered) for call in calls)

    def run(self, ctx: RunContext, name: str, arguments: Json, offered: Sequence[Json]) -> Awaitable[ToolResult]:
        """A failure is a result too, worded so that the model can do something about it."""
        allowed = [schema["function"]["name"] for schema in offered]

        async def live(ctx: RunContext, request: ToolRequest) -> ToolResult:
            source = ""
            try:
                tool, arguments = await self._approved(ctx, request, allowed)
                source = (tool.party or PRIVATE) * tool.reads_private  # an error may quote the data too
                return await _execute(ctx, request.name, tool, arguments, source)
            except RunStopped:
                raise
            except PlaygroundError as error:
                if isinstance(error, Refusal):
                    ctx.emit(Blocked(tool=request.name, reason=_presentable(str(error).partition("\n")[0])))
                text = f"Error: {error}"
            except Exception as error:
                text = f"Error: {request.name} failed with {describe(error)}"
            return ToolResult(result=_presentable(text), is_error=True, changed_tools=_is_outdated(ctx), source=source)

        return ctx.call("tool", ToolRequest(name=name, arguments=arguments), live)

    async def _approved(self, ctx: RunContext, request: ToolRequest, allowed: list[str]) -> tuple[Tool, Json]:
        """This may wait for a person, so a tool's timeout starts after it."""
        if request.name not in allowed:
            raise ToolError(f"Unknown tool {request.name!r}. The tools are: {', '.join(allowed) or 'none'}.")
        tool = (await self.select(ctx, [request.name]))[request.name]
        arguments = tool.validate(request.arguments)
        question = partial(Question, tool=request.name, arguments=request.arguments)
        change = await tool.change_made_by(arguments, ctx)
        if tool.sends and may_leak(ctx, request.arguments, tool.parameters, tool.party):
            await require_approval(ctx, question(reason=MAY_LEAK))
        elif change is not None:
            await require_approval(ctx, question(reason=change or CHANGES))
        return tool, arguments


async def _execute(ctx: RunContext, name: str, tool: Tool, arguments: Json, source: str) -> ToolResult:
    seconds = tool.timeout or settings_of(ctx).tool_timeout
    try:
        async with asyncio.timeout(seconds) as limit:
            value = await tool.run(arguments, ctx)
    except TimeoutError:
        if not limit.expired():
            raise
        raise ToolError(f"{name} timed out after {seconds:g} s. Try another way.") from None
    text = value if isinstance(value, str) else to_json(value, fallback=str).decode()
    if is_a_search(arguments) and text.startswith(NOTHING_FOUND):
        text, source = text if tool.personal else f"{text} {_where_else(ctx)}", ""
    shown = _presentable(text, tool.max_result_characters) if text.strip() else "(no output)"
    return ToolResult(result=shown, changed_tools=_is_outdated(ctx), source=source or PUBLIC * tool.sends)


class _BuiltIn(ToolManager):
    """Adds the tools that the run's settings switch on. Each kind is looked for only if one of it may be needed."""

    def __init__(self, tools: Iterable[AnyTool]) -> None:
        super().__init__(tools)
        self._configured = Shared(lambda settings: catalog.configured(settings or get_settings()))
        self._on_request = Shared(lambda settings: catalog.on_request(settings or get_settings()))
        self._mcp = Shared(lambda settings: McpDiscovery(settings or get_settings()))

    async def _known(self, ctx: RunContext, names: Sequence[str] | None) -> dict[str, Tool]:
        known, given = ToolManager(), client_of(ctx).given_settings
        known._tools = dict(self._tools)

        def lacks_one() -> bool:
            return not known._tools.keys() >= set(names or ())

        for tool in self._configured(given) if names is None or lacks_one() else ():
            known.register(tool)
        for tool in await self._mcp(given).tools(ctx) if names is None or lacks_one() else ():
            known.register(tool)
        for tool in self._on_request(given) if lacks_one() else ():  # these are offered only by name
            known._tools.setdefault(tool.name, tool)
        return known._tools


class _Extended(ToolManager):
    def __init__(self, base: ToolManager, own: Callable[[], Iterable[AnyTool]], shared: Sequence[str] | None) -> None:
        super().__init__()
        self._base, self._own, self._shared = base, own, shared

    async def select(self, ctx: RunContext, names: Sequence[str] | None = None) -> dict[str, Tool]:
        for tool in () if self._tools else self._own():  # only now, since replay has no settings to make them with
            self.register(tool)
        if names is None:
            shared = await self._base.select(ctx, self._shared)
            return {name: tool for name, tool in shared.items() if not (tool.personal and ctx.isolated)} | self._tools
        others = [name for name in names if name not in self._tools]
        known = self._tools | (await self._base.select(ctx, others) if others else {})
        return {name: known[name] for name in names}


def _where_else(ctx: RunContext) -> str:
    """A search knows nothing of the others, so a model would try it again and again, or give up too soon."""
    tried = {call.name for call in ctx.happened(ToolRequest)}
    offered = ctx.keep("offered", dict[str, Tool])
    searches = [
        name
        for name, tool in offered.items()
        if is_a_search(tool.parameters.get("properties", ())) and not tool.personal
    ]
    if untried := [name for name in searches if name not in tried]:
        return f"If {untried[0]} may have it, try that next."
    return "If you cannot find it, say so, and do not guess."


def _is_outdated(ctx: RunContext) -> bool:
    """Whether the tools that the model was last offered have changed since."""
    return any(tool.is_outdated() for tool in ctx.keep("offered", dict[str, Tool]).values())


def _unknown_tool(name: str, known: Iterable[str]) -> UnknownTool:
    return UnknownTool(
        catalog.how_to_switch_on(name)
        or t(
            "There is no tool called {name}. Choose from: {known}; or load it with --plugin.",
            name=name,
            known=", ".join(known),
        )
    )


def _presentable(text: str, limit: int = MAX_RESULT_CHARACTERS) -> str:
    return head_and_tail(well_formed(redact(text)), limit)


def _schema(ctx: RunContext, name: str, tool: Tool) -> Json:
    function = {"name": name, "description": tool.describe(ctx), "parameters": tool.parameters}
    return {"type": "function", "function": function}


@cache
def get_tool_manager() -> ToolManager:
    return _BuiltIn(catalog.always())
