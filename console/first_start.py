"""What a newcomer is offered, once."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from console.invocation import as_started
from runtime import environment, terminal
from runtime.errors import PlaygroundError
from runtime.i18n import t
from runtime.line_input import at_terminal, confirm


def welcome() -> None:
    """Before the menu: a model to choose, and the lessons."""
    if at_terminal() and (command := as_started("playground")) != "playground":
        terminal.say(t("Where a hint says `playground`, type `{command}`.", command=command), "dim")
    offer_setup()
    offered = environment.home() / "cache" / "lessons-offered"
    if not at_terminal() or offered.exists():
        return
    with suppress(OSError, EOFError):
        offered.parent.mkdir(parents=True, exist_ok=True)
        offered.touch()
        if confirm(t("New to agents? The short lessons need no key and no download. Open them?")):
            from console.lessons import lesson_menu

            lesson_menu()


@cache
def offer_setup() -> None:
    """Runs `setup` if this is a terminal and no model has been chosen."""
    chosen = any(environment.lookup(name) for name in ("LLM_PROVIDER", "LLM_BASE_URL", "LLM_MODEL"))
    if chosen or not at_terminal() or Path(environment.home(), ".env").exists():
        return

    from console.setup import run_setup

    try:
        run_setup()
    except PlaygroundError as error:
        terminal.show_error(error)
