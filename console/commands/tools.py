"""`tools list`, `check` and `call`."""

from typing import Annotated

from typer import Argument, Typer

from console.commands.options import Approve, Plugins, task_text
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import AsJson, Session
from runtime.text.strings import one_line

app = Typer(help="List, check and call tools.")


@app.command("list")
def list_tools(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """List the tools that agents are offered."""
    from runtime.context import RunContext
    from runtime.settings import get_settings
    from runtime.threads import run_blocking
    from tools.builtin.catalog import on_request
    from tools.tool_manager import get_tool_manager

    manager = get_tool_manager()
    offered = run_blocking(manager.offer(RunContext(listeners=(screen.NoticesOnce(),))))
    functions = [schema["function"] for schema in offered]
    if as_json:
        screen.show_json(functions)
        return
    rows = [
        (f["name"], ", ".join(f["parameters"].get("properties", ())), one_line(f["description"], 200))
        for f in functions
    ]
    screen.show_table([t("Tool"), t("Arguments"), t("Description")], rows)
    others = ", ".join(tool.name for tool in on_request(get_settings()))
    screen.say(t("Some agents bring their own, which --tools offers to any other: {names}", names=others), "dim")


@app.command()
def check(plugins: Plugins = None, as_json: AsJson = False) -> int:
    """Show each tool's schema, and try it with a harmless example."""
    from tools.self_check import check_tools

    return check_tools(as_json=as_json)


@app.command()
def call(
    name: Annotated[str, Argument(metavar="NAME", help="The tool to call.")],
    arguments: Annotated[str, Argument(metavar="JSON", help="Its arguments; - reads standard input.")] = "{}",
    session: Session = "default",
    approve: Approve = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> int:
    """Call one tool yourself."""
    from console.approving import approver
    from llm.repairs.lenient_json import strict
    from runtime.context import RunContext
    from runtime.events import ToolResult
    from runtime.text.names import checked_name
    from runtime.threads import run_blocking
    from tools.builtin.catalog import how_to_switch_on
    from tools.tool_manager import UnknownTool, get_tool_manager

    if not isinstance(parsed := strict(task_text(arguments)), dict):
        raise UsageError(
            t(
                'The arguments must be a JSON object, such as {"expression": "2+2"}. '
                "If your shell removes the quotes, pipe the JSON in and give - instead."
            )
        )

    async def call_it() -> ToolResult:
        manager = get_tool_manager()
        ctx = RunContext(session=checked_name(session), listeners=(screen.NoticesOnce(),), approver=approver())
        try:
            offered = await manager.offer(ctx, [name])
        except UnknownTool:
            if advice := how_to_switch_on(name):
                screen.say(advice, "yellow")
            offered = await manager.offer(ctx)  # an unknown tool fails as it would for a model
        with ctx.resources:
            return await manager.run(ctx, name, parsed, offered)

    outcome = run_blocking(call_it())
    if as_json:
        screen.show_json({"result": outcome.result, "is_error": outcome.is_error})
    elif outcome.is_error:
        screen.say(outcome.result, "red")
    else:
        screen.show_result(outcome.result)
    return int(outcome.is_error)
