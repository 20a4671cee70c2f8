"""Long-term memory's console. `playground memory ...` and the main menu lead here too.

python -m memory.memory_manager    a menu
"""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, Typer

from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import (
    AsJson,
    HowMany,
    Queries,
    Query,
    Session,
    Yes,
    confirm_loss,
    queries_of,
    run_app,
)
from runtime.terminal.line_input import Entry, confirm, read_line, run_menu
from runtime.text.names import checked_name

if TYPE_CHECKING:
    from memory.keeper import MemoryKeeper
    from runtime.context import RunContext

app = Typer(help="Look at and change long-term memory. With no command, it shows a menu.")

MemoryId = Annotated[str, Argument(metavar="ID", help="A memory's id, the start of it, or `last`.")]


def _keeper() -> "MemoryKeeper":
    from memory.keeper import get_memory_keeper

    return get_memory_keeper()


def _context(session: str) -> "RunContext":
    from memory.views import DecisionPrinter
    from runtime.context import RunContext

    return RunContext(
        session=checked_name(session), listeners=(screen.NoticesOnce(),), background_listeners=(DecisionPrinter(),)
    )


@app.callback(invoke_without_command=True)
def start(ctx: Context, session: Session = "default") -> None:
    if ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"session": session}}  # it may come before the command, too
    else:
        menu(session)


@app.command("list")
def list_memories(session: Session = "default", as_json: AsJson = False) -> None:
    """List the memories, each with its evidence."""
    from memory import views

    keeper, session = _keeper(), checked_name(session)
    memories = keeper.store.memories(session)
    screen.show_json([asdict(memory) for memory in memories]) if as_json else views.show_memories(memories)
    if unread := keeper.waiting(session):
        screen.say(t("Turns still to be read: {count}. The next chat or search reads them.", count=len(unread)), "dim")


@app.command()
def search(
    query: Query = None,
    session: Session = "default",
    limit: HowMany = 5,
    queries: Queries = None,
    as_json: AsJson = False,
) -> None:
    """Find the memories that best match a query."""
    from memory import views
    from runtime.threads import run_blocking

    ctx = _context(session)
    for text in queries_of(query, queries):
        found = run_blocking(_keeper().recall(ctx, text, limit))
        if as_json or queries:
            results = [asdict(memory) | {"score": round(score, 4)} for memory, score in found]
            screen.show_json({"query": text, "results": results})
        else:
            if found and not any(hit.is_a_match for _, hit in _keeper().store.hits(text, ctx.session, limit, ctx)):
                screen.say(t("Nothing really matches."))
            views.show_memories([memory for memory, _ in found])


@app.command()
def add(
    text: Annotated[str, Argument(metavar="TEXT", help="What to remember, as it should be kept.")],
    kind: Annotated[
        Literal["note", "fact", "preference", "snapshot"] | None, Option("--type", help="The kind of memory.")
    ] = None,
    subject: Annotated[str, Option("--subject", help="Who a fact or preference is about (default: you).")] = "",
    attribute: Annotated[str, Option("--attribute", help="What it tells; a later value for it replaces this.")] = "",
    session: Session = "default",
    as_json: AsJson = False,
) -> None:
    """Add a memory yourself."""
    from memory import extraction, manual, views

    stored = manual.add(_keeper().store, _context(session), text, kind, subject, attribute)
    screen.say(views.decision_text(extraction.decision_of(stored)), "dim")
    screen.show_json(asdict(stored.memory)) if as_json else screen.show_result(stored.memory.id)


@app.command()
def history(memory: MemoryId, session: Session = "default", as_json: AsJson = False) -> None:
    """Show a memory with the values that it replaced."""
    from memory import views

    store = _keeper().store
    earlier = store.history(found := store.get(checked_name(session), memory))
    screen.show_json(list(map(asdict, [*earlier, found]))) if as_json else views.show_history(found, earlier)


@app.command()
def forget(memory: MemoryId, session: Session = "default") -> None:
    """Remove a memory, and blank its words in conversations and runs."""
    from memory.manual import forget_and_report

    store = _keeper().store
    found = store.get(session := checked_name(session), memory)
    screen.say("\n".join(forget_and_report(store, session, found)))


@app.command()
def clear(session: Session = "default", yes: Yes = False) -> None:
    """Remove every memory of the session."""
    if confirm_loss(t("Forget everything in the session {session}?", session=checked_name(session)), yes=yes):
        screen.say(f"{t('Cleared.')} {_keeper().store.forget_everything(checked_name(session))}")


@app.command()
def export(
    session: Session = "default",
    output: Annotated[Path | None, Option("--output", "-o", help="The file to write.")] = None,
) -> None:
    """Print every memory as one JSON object a line."""
    from memory.manual import exported

    store = _keeper().store
    lines = [exported(store, memory) for memory in store.memories(checked_name(session))]
    if output:
        output.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")
        screen.say(t("Saved to {path}.", path=output))
        return
    for line in lines:
        screen.show_json(line)


@app.command("import")
def import_memories(
    file: Annotated[Path, Argument(metavar="FILE", help='One JSON object a line, each with a "text".')],
    session: Session = "default",
) -> None:
    """Add the memories in a file."""
    from memory.manual import import_file

    store, ctx = _keeper().store, _context(session)
    outcomes = Counter(stored.outcome for stored in import_file(store, ctx.session, file))
    counts = {
        "new": outcomes["saved"],
        "replaced": outcomes["replaced"],
        "known": outcomes["merged"] + outcomes["outdated"],
    }
    screen.show_result(t("{new} new, {replaced} replaced an older value, {known} already known.", **counts))
    index(session)


@app.command()
def index(session: Session = "default") -> None:
    """Embed the memories that have no vector yet."""
    ctx = _context(session)
    _keeper().store.index(ctx, ctx.session, everything=True)


@app.command()
def rebuild(session: Session = "default") -> None:
    """Embed the memories again, with today's model."""
    store = _keeper().store
    store.forget_vectors(checked_name(session))
    store.embed_missing(checked_name(session))
    screen.say(t("The memories have been embedded again."))


def menu(session: str = "default") -> None:
    chosen = [checked_name(session)]

    def forget_one() -> None:
        found = _keeper().store.get(chosen[0], read_line("ID: "))
        if confirm(t("Forget {text}?", text=found.text)):
            forget(found.id, chosen[0])

    def switch() -> None:
        screen.say(t("These have memories: {names}.", names=", ".join(_keeper().store.names()) or "-"))
        chosen[0] = checked_name(read_line(t("Name: ")) or chosen[0])

    entries: list[Entry] = [
        (t("View"), lambda: list_memories(chosen[0])),
        (t("Search"), lambda: search(read_line(t("Query: "), remember=True), chosen[0])),
        (t("See a memory's history"), lambda: history(read_line("ID: "), chosen[0])),
        (t("Forget one"), forget_one),
        (t("Clear"), lambda: clear(chosen[0])),
        (t("Add one"), lambda: add(read_line(t("Text: ")), session=chosen[0])),
        (t("Use another session"), switch),
    ]
    run_menu(lambda: t("Memories of the session {session}", session=chosen[0]), entries, t("Back"))


if __name__ == "__main__":
    screen.run_program(lambda: run_app(app, "python -m memory.memory_manager"))
