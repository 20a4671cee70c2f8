"""The command line. Each module holds one group of commands."""

from collections.abc import Iterator
from typing import Any

import typer

from console.commands import agents, runs, settings, tools
from runtime.errors import UsageError
from runtime.i18n import t


def build() -> Any:
    app = typer.Typer(
        help="Run, compare and replay LLM agents. With no command, it shows a menu.",
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for group in (agents, settings):
        app.add_typer(group.app)
    app.add_typer(runs.app, name="runs")
    app.add_typer(tools.app, name="tools")
    return typer.main.get_command(app)


def with_help(command: Any) -> Iterator[Any]:
    """Every command and parameter that has a help text."""
    yield from (part for part in (command, *command.params) if part.help)
    for inner in getattr(command, "commands", {}).values():
        yield from with_help(inner)


def run_command(arguments: list[str]) -> int:
    command = build()
    for part in with_help(command):
        part.help = t(part.help)
    try:
        return int(command.main(arguments, "playground", standalone_mode=False) or 0)
    except typer.Abort:
        raise KeyboardInterrupt from None
    except typer.TyperException as error:
        ctx = getattr(error, "ctx", None)
        hint = t("See `{command} --help`.", command=ctx.command_path if ctx else "playground")
        raise UsageError(f"{error.format_message()} {hint}") from None
