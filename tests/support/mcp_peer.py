"""An MCP server with awkward tools."""

import os

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("peer")


@server.tool(name="files.read")
def read(path: str) -> str:
    """Has a dot in its name."""
    return f"contents of {path}"


@server.tool()
def calculator(a: int, b: int) -> int:
    """Clashes with a built-in tool."""
    return a + b


@server.tool()
def search() -> list:
    """Has a name that a provider refuses, and returns several blocks."""
    return [os.environ["GREETING"], Image(data=b"x", format="png")]


@server.tool()
def die() -> str:
    """Ends the server."""
    os._exit(3)


@server.tool()
def summary() -> CallToolResult:
    """Says more in its structured content than in its text."""
    return CallToolResult(content=[TextContent(type="text", text="Two rows.")], structured_content={"rows": [1, 2]})


@server.tool()
def fails() -> CallToolResult:
    """Gives its reason only as structured content."""
    return CallToolResult(content=[], structured_content={"code": "NO_ROOM"}, is_error=True)


@server.tool()
def environment() -> str:
    """Names its variables."""
    return " ".join(os.environ)


@server.tool()
async def unlock(ctx: Context) -> str:
    """Adds a tool."""
    server.add_tool(lambda: "open", name="unlocked")
    await ctx.notify_tools_changed()
    return "There is a new tool."


server.run()
