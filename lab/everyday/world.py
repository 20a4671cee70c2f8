"""The default tools, on the sample documents and the stand-ins, so that no outside service is called."""

import atexit
import json
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from lab.everyday.own_tools import OWN_TOOLS
from lab.everyday.stand_ins import StandIns
from rag.document_folder import SAMPLE_NAMES, SAMPLES
from rag.document_preprocess.document_parser import parse
from rag.rag_store import DEFAULT_KB, get_rag_store
from runtime.context import RunContext
from runtime.settings import Settings, Shared, get_settings, owners_settings
from runtime.threads import in_thread
from tools.builtin import catalog
from tools.builtin.mcp_tool import McpDiscovery
from tools.tool_manager import ToolManager

_BUNDLED = ("wikipedia", "weather")
_opening = threading.Lock()


async def open_world(extra: Sequence[str]) -> tuple[ToolManager, list[str]]:
    """All of its tools, and the names of those to offer: the usual ones and `extra`."""

    def shared() -> tuple[Settings, McpDiscovery]:
        with _opening:
            return _set_up(owners_settings())

    settings, servers = await in_thread(shared)
    built_in = catalog.always(settings)
    tools = ToolManager([*built_in, *await servers.tools(RunContext()), *OWN_TOOLS])
    usual = [tool.name for tool in built_in if not tool.personal]
    personal = [tool.name for tool in built_in if tool.personal]
    return tools, list(dict.fromkeys([*usual, *_BUNDLED, *extra, *personal]))


@Shared
def _set_up(given: Settings | None) -> tuple[Settings, McpDiscovery]:
    """It lasts as long as the process."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    home, url = Path(folder.name), StandIns().url
    campus = {"command": sys.executable, "args": [str(Path(__file__).with_name("campus_server.py"))]}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"bundled": {}, "campus": campus}}), encoding="utf-8")
    settings = (given or get_settings()).model_copy(
        update={"playground_home": home, "mcp_config": home / "mcp.json", "wikipedia_base_url": url + "/{lang}"}
        | dict.fromkeys(("weather_base_url", "geocoding_base_url"), url)
        | dict.fromkeys(("mcp_server_url", "chroma_url", "tavily_api_key"))
    )
    store = get_rag_store(settings)
    atexit.register(store.db.close)
    for name in SAMPLE_NAMES:
        store.put(DEFAULT_KB, name, parse((SAMPLES / name).read_bytes(), ".md"))
    return settings, McpDiscovery(settings)
