"""Checks the connection to an MCP server, and lists its tools.

    python mcp_server/mcp_test.py [URL]

The address defaults to MCP_SERVER_URL, and else to where `mcp_server.py` serves.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])  # or `mcp_server` would be the file beside this one

import argparse
import asyncio
import logging

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

from mcp_server.mcp_server import HOST, PORT
from runtime.errors import PlaygroundError, describe
from runtime.i18n import t
from runtime.network import client_options, public_form
from runtime.settings import get_settings
from runtime.terminal import screen
from runtime.text.strings import one_line


async def list_tools(url: str) -> list[mcp.Tool]:
    async with (
        asyncio.timeout(get_settings().mcp_connect_timeout),
        httpx2.AsyncClient(**client_options(url)) as http,
        mcp.Client(streamable_http_client(url, http_client=http)) as client,
    ):
        return (await client.list_tools()).tools


def main() -> None:
    parser = argparse.ArgumentParser(description="Check the connection to an MCP server.")
    parser.add_argument("url", nargs="?", default=get_settings().mcp_server_url or f"http://{HOST}:{PORT}/mcp")
    url = parser.parse_args().url
    logging.disable()
    try:
        tools = asyncio.run(list_tools(url))
    except Exception as error:
        raise PlaygroundError(
            t(
                "No MCP server answers at {url} ({reason}). Start one with `python mcp_server/mcp_server.py`.",
                url=public_form(url),
                reason=describe(error),
            )
        ) from None
    screen.show_result(t("Connected to {url}. Its tools:", url=public_form(url)))
    for tool in tools:
        screen.show_result(f"  {tool.name}: {one_line(tool.description or '', 100)}")


if __name__ == "__main__":
    screen.run_program(main)
