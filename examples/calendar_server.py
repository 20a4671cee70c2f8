"""An MCP server of your own. It knows nothing of the playground, so any MCP client can use it.

Name it in a file, and point MCP_CONFIG at that:

    {"mcpServers": {"bundled": {}, "calendar": {"command": "python", "args": ["examples/calendar_server.py"]}}}

The first entry keeps the playground's own server beside it.
"""

from datetime import date

from mcp.server.mcpserver import MCPServer

server = MCPServer("calendar")


@server.tool()
def weekday(year: int, month: int, day: int) -> str:
    """Tell the day of the week of a date."""
    return f"{date(year, month, day):%A}"


if __name__ == "__main__":
    server.run()
