"""Showing what the working folder's `.env` would do, and asking whether it may."""

from pathlib import Path

from runtime import secrets
from runtime.i18n import t
from runtime.sources import environment, trust
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal, confirm


def ask_if_needed() -> None:
    """Before any command. With nobody to ask, it stops."""
    if not (here := environment.layers()[1]).awaits_trust:
        return
    if not at_terminal():
        from runtime.settings import not_trusted

        raise not_trusted(here)
    show_what_it_would_do()
    answer(is_trusted=confirm(t("Do you trust this folder?")))


def answer(*, is_trusted: bool) -> None:
    environment.answer_trust(is_trusted=is_trusted)
    if is_trusted:
        screen.say(t("This folder is trusted, until those settings change."))
    else:
        screen.say(t("Those settings are not used. `playground trust` changes that."))


def show_what_it_would_do() -> None:
    here = environment.read_env_file(Path(".env").absolute())
    screen.say(
        t("{path} has settings that can start programs, or get your keys, memories and documents:", path=here.source)
    )
    files = trust.named_files(here.values)
    used = {name: value for name, value in here.values.items() if name in "".join(files.values())}
    for name, value in (trust.needing_trust(here.values) | used).items():
        screen.say(f"  {_shown(name, value)}", "yellow")
    for path, text in files.items():
        if path.name == ".env":
            values = trust.needing_trust(environment.read_env_file(path).values)
            text = "\n".join(_shown(*setting) for setting in values.items())
        screen.say(f"{path}:")
        screen.say("\n".join(f"  {' '.join(line.split())}" for line in text.splitlines() if line.strip()), "yellow")


def _shown(name: str, value: str) -> str:
    return f"{name}={secrets.MASK if secrets.names_a_secret(name) else value}"
