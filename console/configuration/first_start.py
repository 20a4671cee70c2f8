"""A newcomer is asked once where the model should run."""

from functools import cache
from pathlib import Path

from runtime.errors import PlaygroundError
from runtime.sources import environment
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal


@cache
def offer_setup() -> None:
    """Runs `setup` if this is a terminal and no model has been chosen."""
    chosen = any(environment.lookup(name) for name in ("LLM_PROVIDER", "LLM_BASE_URL", "LLM_MODEL"))
    if chosen or not at_terminal() or Path(environment.home(), ".env").exists():
        return

    from console.configuration.setup import run_setup

    try:
        run_setup()
    except PlaygroundError as error:
        screen.show_error(error)
