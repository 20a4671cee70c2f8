"""The command line. Each module holds one group of commands."""

from typer import Typer

from console.commands import agents, runs, settings, tools
from memory import memory_manager
from rag.document_preprocess import rag_manager


def build() -> Typer:
    app = Typer(help="Run, compare and replay LLM agents. With no command, it shows a menu.")
    for group in (agents, settings):
        app.add_typer(group.app)
    app.add_typer(runs.app, name="runs")
    app.add_typer(rag_manager.app, name="rag")
    app.add_typer(memory_manager.app, name="memory")
    app.add_typer(tools.app, name="tools")
    return app
