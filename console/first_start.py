"""What a newcomer is offered, once."""

from functools import cache
from pathlib import Path

from runtime import environment, terminal
from runtime.errors import PlaygroundError
from runtime.line_input import at_terminal


@cache
def offer_setup() -> bool:
    """Runs `setup` if this is a terminal and no model has been chosen. Returns whether it did."""
    chosen = any(environment.lookup(name) for name in ("LLM_PROVIDER", "LLM_BASE_URL", "LLM_MODEL"))
    if chosen or not at_terminal() or Path(environment.home(), ".env").exists():
        return False

    from console.setup import run_setup

    try:
        run_setup()
    except PlaygroundError as error:
        terminal.show_error(error)
    return True
