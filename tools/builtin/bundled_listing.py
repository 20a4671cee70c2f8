"""The bundled MCP server's list of tools, remembered so that a run which calls none of them never starts it.

A list holds only for the very code that gave it. After an edit, the server is asked once more.

python -m tools.builtin.bundled_listing    renews the lists that are shipped
"""

import asyncio
import hashlib
import json
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from runtime.events import Json
from runtime.settings import Settings
from tools.builtin.mcp_config import BUNDLED_SCRIPT, bundled_server
from tools.builtin.mcp_connection import Connection

SHIPPED = Path(__file__).with_suffix(".json")


async def bundled_tools(connection: Connection, settings: Settings) -> list[Json]:
    digest = _digest(settings)
    remembered = settings.playground_home / "cache" / f"bundled-tools-{digest}.json"
    with suppress(KeyError):
        return list(json.loads(SHIPPED.read_bytes())[digest])
    with suppress(OSError, ValueError):
        return list(json.loads(remembered.read_bytes()))
    listed = await connection.tools()
    with suppress(OSError):
        remembered.parent.mkdir(parents=True, exist_ok=True)
        remembered.write_text(json.dumps(listed))
    return listed


async def asked_afresh() -> dict[str, list[Json]]:
    """With a Tavily key, and without."""
    choices = Settings(), Settings(tavily_api_key=SecretStr("unused"))
    return {_digest(one): await Connection(bundled_server(one), one.mcp_connect_timeout).tools() for one in choices}


def _digest(settings: Settings) -> str:
    code = b"".join(path.read_bytes() for path in sorted(BUNDLED_SCRIPT.parent.glob("*.py")))
    return hashlib.sha256(code + bytes([bool(settings.tavily_api_key)])).hexdigest()[:16]


if __name__ == "__main__":
    SHIPPED.write_text(json.dumps(asyncio.run(asked_afresh()), indent=1) + "\n", newline="\n")
