"""Which built-in tools there are, and when each is offered. A tool's module is imported only if it is wanted."""

from runtime.i18n import t
from runtime.settings import Settings
from runtime.sources import environment
from tools.tool import Tool


def always(documents_of: Settings | None = None) -> list[Tool]:
    from tools.builtin.calculator.dates import DATE_CALCULATOR
    from tools.builtin.calculator.tool import CALCULATOR
    from tools.builtin.memory_tool import memory_tools
    from tools.builtin.rag_tool import RagTool

    return [CALCULATOR, DATE_CALCULATOR, RagTool(documents_of), *memory_tools()]


def configured(settings: Settings) -> list[Tool]:
    """The tools that a setting switches on."""
    tools: list[Tool] = []
    if settings.sql_database:
        from tools.builtin.sql.tool import SqlTool

        tools.append(SqlTool(settings.sql_database))
    if settings.http_allowed_hosts:
        from tools.builtin.http.tool import HttpTool

        tools.append(HttpTool(settings.http_allowed_hosts))
    return tools


def on_request(settings: Settings) -> list[Tool]:
    """The tools of the math tutor, the default team and the workspace agent."""
    from tools.builtin.math.toolset import math_tools
    from tools.builtin.model_tools import ModelTool, translate
    from tools.builtin.workspace.toolset import workspace_tools

    return [*math_tools(), ModelTool(translate), *workspace_tools(settings)]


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
