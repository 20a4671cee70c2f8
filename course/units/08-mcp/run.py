import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from agent.react_agent import ReActAgent
from course.running import Bench
from runtime.errors import PlaygroundError
from runtime.i18n import t
from tools.builtin.mcp_tool import McpDiscovery
from tools.tool_manager import ToolManager


def run(code: Any, bench: Bench, task: str) -> object:
    """The learner's file runs as a program of its own, and the playground's real MCP client talks to it."""
    with tempfile.TemporaryDirectory() as scratch:
        server = {"command": sys.executable, "args": [code.__file__]}
        (config := Path(scratch, "mcp.json")).write_text(
            json.dumps({"mcpServers": {"exercise": server}}), encoding="utf-8"
        )
        settings = bench.agent.llm.settings.model_copy(update={"mcp_config": config, "mcp_server_url": None})
        if not (tools := bench.wait_for(McpDiscovery(settings).tools(bench.ctx))):
            raise PlaygroundError(t("Your server offered no tool.") + " " + t("`playground learn check` may show why."))
        agent = ReActAgent(llm=bench.agent.llm, model=bench.agent.model, tools=ToolManager(tools))
        return bench.wait_for(agent.solve(bench.ctx, task)).text
