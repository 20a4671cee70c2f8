"""Which built-in tools there are, and when each is offered. A tool's module is imported only if it is wanted."""

from functools import cached_property

from runtime import environment
from runtime.context import RunContext
from runtime.i18n import t
from runtime.settings import get_settings
from tools.tool import Tool


def always() -> list[Tool]:
    from tools.builtin.calculator import CALCULATOR
    from tools.builtin.memory_tool import memory_tools
    from tools.builtin.rag_tool import RagTool

    return [CALCULATOR, RagTool(), *memory_tools()]


class Configured:
    """Finds the tools that a setting switches on. Replay never asks, so it needs no settings."""

    async def __call__(self, ctx: RunContext) -> list[Tool]:
        return self._tools

    @cached_property
    def _tools(self) -> list[Tool]:
        settings, tools = get_settings(), list[Tool]()
        if settings.sql_database:
            from tools.builtin.sql_tool import SqlTool

            tools.append(SqlTool(settings.sql_database))
        if settings.http_allowed_hosts:
            from tools.builtin.http_tool import HttpTool

            tools.append(HttpTool(settings.http_allowed_hosts, unattended_changes=settings.http_allow_changes))
        return tools


def on_request() -> list[Tool]:
    """The tools of the math tutor, the default team and the workspace agent."""
    from llm.llm_client import get_llm_client
    from tools.builtin.math.toolset import math_tools
    from tools.builtin.model_tools import translator
    from tools.builtin.workspace.toolset import workspace_tools

    llm = get_llm_client()
    return [*math_tools(llm), translator(llm), *workspace_tools(llm)]


def how_to_switch_on(name: str) -> str:
    """For a built-in tool that is not on offer. Empty for any other name."""
    needs = {"query_sql": "SQL_DATABASE", "http_request": "HTTP_ALLOWED_HOSTS", "web_search": "TAVILY_API_KEY"}
    if name in needs and not environment.lookup(needs[name]):
        return t("The tool {name} is off. Set {setting} to use it.", name=name, setting=needs[name])
    if name in ("weather", "wikipedia", "web_search") and any(
        map(environment.lookup, ("MCP_CONFIG", "MCP_SERVER_URL"))
    ):
        return t(
            'The tool {name} is on the bundled server, which your MCP servers replace. To keep both, add "bundled": {} '
            "to the mcpServers of MCP_CONFIG.",
            name=name,
        )
    return ""
