"""`setup`, `doctor` and `trust`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal.command_line import AsJson, Yes
from runtime.terminal.line_input import at_terminal, confirm

app = Typer()


@app.command()
def setup() -> None:
    """Choose a provider or the embedded model."""
    from console.configuration.setup import run_setup

    run_setup()


@app.command()
def doctor(as_json: AsJson = False) -> int:
    """Check the settings, the model, the stores and MCP."""
    from console.configuration.doctor import run_doctor

    return run_doctor(as_json=as_json)


@app.command()
def trust(yes: Yes = False, revoke: Annotated[bool, Option("--revoke", help="Stop trusting it.")] = False) -> None:
    """Let the .env in this folder start programs and name addresses."""
    from console.configuration import trusting

    if not Path(".env").is_file():
        raise UsageError(t("This folder has no .env, so it needs no trust."))
    trusting.show_what_it_would_do()
    trusting.answer(is_trusted=not revoke and (yes or not at_terminal() or confirm(t("Do you trust this folder?"))))
