"""The bundled MCP server's list of tools, shipped so that a run which calls none of them never starts it.

A list holds only for the very code that gave it. After an edit, the server is asked at each start, which takes a second
or two, until this renews the list:

python -m tools.builtin.bundled_listing
"""

import asyncio
import hashlib
import json
from pathlib import Path

from pydantic import SecretStr

from runtime.events import Json
from runtime.settings import Settings
from tools.builtin.mcp.config import BUNDLED_SCRIPT, bundled_server
from tools.builtin.mcp.connection import Connection

SHIPPED = Path(__file__).with_suffix(".json")


async def bundled_tools(connection: Connection, settings: Settings) -> list[Json]:
    shipped: dict[str, list[Json]] = json.loads(SHIPPED.read_bytes())
    return shipped.get(_digest(settings)) or await connection.tools()


async def asked_afresh() -> dict[str, list[Json]]:
    """With a Tavily key, and without."""
    choices = Settings(), Settings(tavily_api_key=SecretStr("unused"))
    return {_digest(one): await Connection(bundled_server(one), one.mcp_connect_timeout).tools() for one in choices}


def _digest(settings: Settings) -> str:
    code = b"".join(path.read_bytes() for path in sorted(BUNDLED_SCRIPT.parent.glob("*.py")))
    return hashlib.sha256(code + bytes([bool(settings.tavily_api_key)])).hexdigest()[:16]


if __name__ == "__main__":
    SHIPPED.write_text(json.dumps(asyncio.run(asked_afresh()), indent=1) + "\n", newline="\n", encoding="utf-8")
