"""What every command line of the project shares: translated help, usage errors, and common options."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from runtime.errors import UsageError
from runtime.i18n import t, translate_later
from runtime.terminal.line_input import confirm

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Session = Annotated[str, Option("--session", help="The session to work in.")]
Kb = Annotated[str, Option("--kb", help="The knowledge base to use.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]
Query = Annotated[str | None, Argument(metavar="QUERY", help="What to look for.")]
Queries = Annotated[Path | None, Option("--queries", help="A file with one query a line; prints JSON lines.")]
HowMany = Annotated[int, Option("-k", min=1, max=1000, help="How many results.")]

# Typer has no translations, so its own words are replaced in what it writes.
_TYPERS_WORDS = (
    translate_later("Usage:"),
    translate_later("Arguments:"),
    translate_later("Options:"),
    translate_later("Commands:"),
    translate_later("Show this message and exit."),
    translate_later("[required]"),
    translate_later("[default:"),
    translate_later("Missing argument"),
    translate_later("Missing option"),
    translate_later("No such option:"),
    translate_later("No such command"),
    translate_later("Did you mean"),
    translate_later("Invalid value for"),
    translate_later("Got unexpected extra argument(s)"),
    translate_later("requires an argument"),
    translate_later("Missing command."),
    translate_later("Possible options:"),
    translate_later("does not take a value."),
    translate_later("is not one of"),
    translate_later("Input should be a valid integer, unable to parse string as an integer"),
    translate_later("Input should be a valid number, unable to parse string as a number"),
    translate_later("Input should be greater than or equal to"),
    translate_later("Input should be less than or equal to"),
)


def command_of(app: typer.Typer) -> Any:
    app.rich_markup_mode = None  # plain help needs no rich, and starts sooner
    app._add_completion = False
    app.info.context_settings = {"help_option_names": ["-h", "--help"]}
    return typer.main.get_command(app)


def with_help(command: Any) -> Iterator[Any]:
    """Every command and parameter that has a help text."""
    yield from (part for part in (command, *command.params) if part.help)
    for inner in getattr(command, "commands", {}).values():
        yield from with_help(inner)


def run_app(app: typer.Typer, name: str, **values: object) -> int:
    """`values` fill in the {names} of help texts."""
    command = command_of(app)
    for part in with_help(command):
        part.help = t(part.help, **values)
        if hasattr(part, "get_help"):
            part.get_help = lambda ctx, english=part.get_help: _translated(english(ctx))
    try:
        return int(command.main(sys.argv[1:], name, standalone_mode=False) or 0)
    except typer.Abort:
        raise KeyboardInterrupt from None
    except typer.TyperException as error:
        ctx = getattr(error, "ctx", None)
        hint = t("See `{command} --help`.", command=ctx.command_path if ctx else name)
        if any(argument.startswith("-") and " " in argument for argument in sys.argv[1:]):
            hint = t("Put -- before a text that starts with a minus sign.")
        elif "extra argument" in error.format_message():
            hint = t("Put a text of several words in double quotes.") + f" {hint}"
        raise UsageError(f"{_translated(error.format_message())} {hint}") from None


def _translated(text: str) -> str:
    for words in _TYPERS_WORDS:
        text = text.replace(words, t(words))
    return text.replace("Value error, ", "").replace("Option '", "'")


def expanded(paths: Iterable[str | Path]) -> list[str]:
    """A Windows shell leaves docs/*.md to the program. A name that exists, or matches nothing, stays as it is."""
    found = []
    for path in map(os.path.expanduser, paths):
        found += [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207
    return found


def queries_of(query: str | None, file: Path | None) -> list[str]:
    from runtime.text.text_file import read_text

    if (query is None) == (file is None):
        raise UsageError(t("Give either a query or --queries FILE."))
    return [line.strip() for line in read_text(file).split("\n") if line.strip()] if file else [query or ""]


def confirm_loss(question: str, *, yes: bool) -> bool:
    with suppress(EOFError):
        return yes or confirm(question)
    raise UsageError(t("Nothing was removed, since there was no confirmation. Add --yes."))
