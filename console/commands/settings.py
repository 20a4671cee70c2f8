"""`setup` and `doctor`."""

from typer import Typer

from runtime.terminal.command_line import AsJson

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
