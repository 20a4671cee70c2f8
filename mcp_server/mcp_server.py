"""The bundled MCP server. One more decorated function here is one more tool for every agent.

python mcp_server/mcp_server.py            serves http://127.0.0.1:8010/mcp
python mcp_server/mcp_server.py --stdio    is how the playground starts it by itself
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # or `mcp_server` would be this file, not its package

import argparse
import socket
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field

from mcp_server import services
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.terminal import screen

HOST, PORT = "127.0.0.1", 8010

server = MCPServer("agent-playground", log_level="WARNING")


def harmless(**example: object) -> dict[str, Any]:
    """Marks a tool as read-only, with arguments that `playground tools check` may try."""
    return {"annotations": ToolAnnotations(read_only_hint=True), "meta": {"example": example}}


@server.tool(**harmless(query="Alan Turing"))
async def wikipedia(query: str, language: Annotated[str, Field(description="such as en, zh or zh-tw")] = "") -> str:
    """Look up facts and figures about any person, place, building, book, film or event."""
    return await services.search_wikipedia(query, language)


@server.tool(**harmless(city="Taipei"))
async def weather(city: str) -> str:
    """Get a city's current weather and its forecast for three days."""
    return await services.forecast(city)


async def web_search(query: str) -> str:
    """Search the web for recent information."""
    return await services.search_web(query)


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve the playground's bundled MCP tools.")
    parser.add_argument("--stdio", action="store_true", help="speak on standard input and output")
    parser.add_argument("--port", type=int, default=PORT)
    options = parser.parse_args()
    if get_settings().tavily_api_key:  # without a key, Tavily's client would still call out
        server.tool(**harmless(query="Model Context Protocol"))(web_search)
    if options.stdio:
        server.run()
        return
    try:
        socket.create_server((HOST, options.port)).close()
    except (OSError, OverflowError):
        raise UsageError(t("Port {port} cannot be used. Choose another with --port.", port=options.port)) from None
    screen.say(t("Serving MCP at {url}. Ctrl-C stops it.", url=f"http://{HOST}:{options.port}/mcp"))
    server.run("streamable-http", host=HOST, port=options.port)


if __name__ == "__main__":
    screen.run_program(main)
