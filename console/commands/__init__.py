"""The command line. Each module holds one group of commands, and `build` puts them together.

A command imports what it needs only when it runs, so that `--help` is quick.
"""

from typing import Annotated

from typer import Context, Option, Typer

from console.commands import (
    agents,
    classroom,
    experiments,
    lab,
    learn,
    projects,
    runs,
    serve,
    sessions,
    settings,
    tools,
)
from console.commands.options import Plugins
from memory import memory_manager
from rag.document_preprocess import rag_manager
from runtime.release import version
from runtime.terminal import screen


def build() -> Typer:
    app = Typer(help="Run, compare and replay LLM agents. With no command, it shows a menu.")
    app.callback(invoke_without_command=True)(_start)
    for group in (agents, lab, projects, settings, serve, classroom):
        app.add_typer(group.app)
    app.add_typer(learn.app, name="learn")
    app.add_typer(runs.app, name="runs")
    app.add_typer(experiments.app, name="experiments")
    app.add_typer(projects.prompts_app, name="prompts")
    app.add_typer(rag_manager.app, name="rag")
    app.add_typer(memory_manager.app, name="memory")
    app.add_typer(tools.app, name="tools")
    app.add_typer(sessions.app, name="sessions")
    app.add_typer(classroom.users_app, name="users")
    return app


def _start(
    ctx: Context,
    plugins: Plugins = None,
    show_version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if show_version:
        screen.show_result(version())
    elif ctx.invoked_subcommand is None:
        from console.menus.main_menu import main_menu

        main_menu()
