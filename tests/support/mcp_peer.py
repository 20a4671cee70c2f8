"""An MCP server with awkward tools."""

import os

from mcp.server.mcpserver import Image, MCPServer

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


server.run()
