"""What runs in a submission's process. Its model calls, and its calls of the marker's tools, go to the other side."""

import asyncio
import itertools
import json
import os
import shutil
import sys
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from lab.projects.plugins import PLUGINS, Plugin, load_plugins
from llm.llm_client import LLMClient
from memory.keeper import OnlyRecalls
from runtime.context import RunContext
from runtime.errors import ModelError, PlaygroundError, ToolError, located
from runtime.events import Event, Json, ModelReply, ModelRequest, Retrieved, ToolRequest, ToolResult
from tools.tool import MAX_RESULT_CHARACTERS, Tool
from tools.tool_manager import ToolManager

_MEMORY_BYTES = 2_000_000_000


class _Line:
    """To the other side. What the submission prints or reads goes nowhere, so that it cannot get in between."""

    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        for stream in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        self._numbers, self._waiting, self._lock = itertools.count(1), dict[int, Future[Json]](), threading.Lock()
        self.orders: SimpleQueue[Json] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, **message: object) -> None:
        with self._lock:
            self._outgoing.write(json.dumps(message, default=str).encode() + b"\n")
            self._outgoing.flush()

    async def ask(self, **message: object) -> Json:
        self._waiting[number := next(self._numbers)] = reply = Future[Json]()
        reply.set_running_or_notify_cancel()
        self.send(id=number, **message)
        return await asyncio.wrap_future(reply)

    def _listen(self) -> None:
        for message in map(json.loads, self._incoming):
            self._waiting.pop(message["id"]).set_result(message) if "id" in message else self.orders.put(message)
        os._exit(0)


class _MarkersTool(Tool):
    timeout, max_result_characters = 3600, 20 * MAX_RESULT_CHARACTERS  # the other side has the real limits

    def __init__(self, line: _Line, function: Json) -> None:
        self._line = line
        self.name, self.description, self.parameters = (function[key] for key in ("name", "description", "parameters"))

    def validate(self, arguments: Json) -> Json:
        return arguments

    async def run(self, arguments: Json, ctx: RunContext) -> object:
        reply = await self._line.ask(tool=self.name, arguments=arguments)
        for found in reply.get("retrieved", ()):
            ctx.emit(Retrieved(**found))
        if "error" in reply:
            raise ToolError(reply["error"].removeprefix("Error: "))
        return reply["result"]


def _relay_all_model_calls(line: _Line) -> None:
    """The class is changed, since a submission may make clients and agents of its own."""

    async def call(self: LLMClient, ctx: RunContext, request: ModelRequest, *_: object) -> ModelReply:
        asked: Json = {"messages": list(request.messages), "tools": request.tools, "schema": request.schema}
        asked |= {"may_call": request.may_call}
        if "error" in (reply := await line.ask(model=asked, temperature=ctx.temperature)):
            raise ModelError(reply["error"])
        return ModelReply(**reply["reply"])

    async def unknown(*_: object, **__: object) -> None:
        return None

    for name, method in {"call": call, "context_tokens": unknown, "would_use_no_tool": unknown}.items():
        setattr(LLMClient, name, method)


def _agent_for(order: Json, plugin: Plugin, line: _Line) -> Agent:
    kind = plugin.agents[order["agent"]]
    options: dict[str, Any] = kind.own_options(order["options"])
    options["tools"] = ToolManager(_MarkersTool(line, schema["function"]) for schema in order["tools"])
    if order["has_a_world"]:  # the marker's, whose state is the one that is checked
        kind.world, kind._project_tools = None, ()
    options |= {"memory": OnlyRecalls()} if issubclass(kind, ChatAgent) else {}
    return kind(**options)


def _report_own_calls(line: _Line, markers_tools: list[str]) -> Any:
    begun: dict[str, ToolRequest] = {}

    def report(event: Event) -> None:
        if isinstance(event, ToolRequest) and event.name not in markers_tools:
            begun[event.place] = event
        elif isinstance(event, ToolResult) and (call := begun.pop(event.place, None)):
            line.send(own_call=call.name, arguments=call.arguments, result=event.result, is_error=event.is_error)

    return report


def main(given: str) -> None:
    line = _Line()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    os.chdir(shutil.copytree(given, Path(tempfile.mkdtemp(), "submission")))
    Path(os.environ.setdefault("MCP_CONFIG", str(Path("..", "mcp.json").resolve()))).write_bytes(b'{"mcpServers": {}}')
    _relay_all_model_calls(line)
    try:
        load_plugins([Path(line.orders.get()["load"])])
    except PlaygroundError as error:
        line.send(error=str(error).replace(str(Path.cwd()), "."))
        return
    plugin, agent = PLUGINS[-1], None
    agents = [
        {
            "name": kind.name.rpartition("/")[2],
            "converses": "conversation" in kind.__dataclass_fields__,
            "also_tools": kind.also_tools,
        }
        for kind in plugin.agents
    ]
    line.send(agents=agents, tools=[tool.name for tool in plugin.tools])
    while order := line.orders.get():
        try:
            agent = agent or _agent_for(order, plugin, line)
            report = _report_own_calls(line, [schema["function"]["name"] for schema in order["tools"]])
            done = asyncio.run(agent.execute(order["task"], listeners=[report], today=order["today"]))
            line.send(answer=done.answer, stop_reason=done.stop_reason, error=done.error)
        except Exception as error:
            line.send(error=located(error))
