"""Finds the tools of MCP servers, and wraps each as a `Tool`."""

import asyncio
import json
from typing import TYPE_CHECKING

from llm.repairs.lenient_json import strict
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.events import Json
from runtime.settings import Settings
from tools.builtin.bundled_listing import bundled_tools
from tools.builtin.mcp.config import configured_servers
from tools.builtin.mcp.connection import Connection, Unavailable
from tools.tool import Tool

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock


class McpServer:
    """A server's tools. However often it fails, it is warned of once, until it has worked again."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._warned = False

    async def call(self, ctx: RunContext, name: str, arguments: Json) -> "CallToolResult":
        try:
            result = await self.connection.call(name, arguments)
        except Unavailable as error:
            self.warn(ctx, error)
            raise ToolError(f"The MCP server of {name} is unavailable ({error}). Go on without it.") from None
        self._warned = False
        return result

    def warn(self, ctx: RunContext, error: Unavailable) -> None:
        if not self._warned:
            ctx.notice(
                "The MCP server {server} is unavailable ({reason}). `playground doctor` checks it.",
                server=self.connection.server.name,
                reason=str(error),
            )
        self._warned = True


class McpTool(Tool):
    def __init__(self, server: McpServer, listed: Json) -> None:
        self._server, self._changes_known = server, server.connection.changes_listed
        self.name, self.description = listed["name"], listed["description"]
        self.parameters, self.example = listed["parameters"], listed["example"]
        # Hints are a server's own word. Only a program on this computer is believed when it says that it sends nothing.
        config, hints = server.connection.server, listed["hints"]
        self.sends = hints.get("open_world_hint", True) or not config.command
        self.changes = hints.get("destructive_hint", False) or hints.get("read_only_hint") is False
        self.reads_private, self.party = not config.is_bundled, f"mcp:{config.name}"

    async def run(self, arguments: Json, ctx: RunContext) -> object:
        result = await self._server.call(ctx, self.name, arguments)
        blocks = list(map(_as_text, result.content))
        if (structured := result.structured_content) is not None and not _repeats(structured, blocks):
            blocks.append(json.dumps(structured, ensure_ascii=False))
        if result.is_error:
            reason = "\n".join(blocks).removeprefix(f"Error executing tool {self.name}: ")
            raise ToolError(reason or f"{self.name} failed, and gave no reason.")
        return "\n".join(blocks)

    def is_outdated(self) -> bool:
        return self._server.connection.changes > self._changes_known


def _repeats(structured: object, blocks: list[str]) -> bool:
    """Most servers send the same result twice. What is no object is wrapped in one, as in {"result": 3}."""
    readings = [(text, strict(text)) for text in blocks]
    if any(structured in either for either in readings):
        return True
    if isinstance(structured, dict) and len(structured) == 1:
        return bool(blocks) and _repeats(next(iter(structured.values())), blocks)
    items = structured if isinstance(structured, list) and len(structured) == len(blocks) else None
    return items is not None and all(item in either for item, either in zip(items, readings, strict=True))


def _as_text(block: "ContentBlock") -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource":
        return str(getattr(block.resource, "text", f"[binary resource {block.resource.uri}]"))
    if block.type == "resource_link":
        return f"[resource {block.uri}]"
    return f"[{block.type} of type {block.mime_type}, not shown]"


class McpDiscovery:
    """Asks every configured server for its tools, all at once. One is asked again only if it announces a change."""

    def __init__(self, settings: Settings) -> None:
        self._settings, seconds = settings, settings.mcp_connect_timeout
        self._servers = [McpServer(Connection(server, seconds)) for server in configured_servers(settings)]
        self._found: dict[McpServer, list[Tool]] = {}

    async def tools(self, ctx: RunContext) -> list[Tool]:
        due = [one for one in self._servers if one not in self._found or one.connection.has_new_tools]
        await asyncio.gather(*(self._ask(ctx, server) for server in due))
        return [tool for server in self._servers for tool in self._found[server]]

    async def _ask(self, ctx: RunContext, server: McpServer) -> None:
        connection, settings = server.connection, self._settings
        try:
            is_as_shipped = connection.server.is_bundled and not connection.has_new_tools
            listed = await (bundled_tools(connection, settings) if is_as_shipped else connection.tools())
        except Unavailable as error:
            server.warn(ctx, error)
            listed = []
        self._found[server] = [McpTool(server, entry) for entry in listed]
