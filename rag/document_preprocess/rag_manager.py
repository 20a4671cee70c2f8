"""The knowledge base's console. `playground rag ...` and the main menu lead here too.

python -m rag.document_preprocess.rag_manager            a menu
python -m rag.document_preprocess.rag_manager --index    index the document folder
python -m rag.document_preprocess.rag_manager --list     list what is indexed
"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.command_line import (
    AsJson,
    HowMany,
    Kb,
    Queries,
    Query,
    Yes,
    confirm_loss,
    expanded,
    queries_of,
    run_app,
)
from runtime.terminal.line_input import Entry, at_terminal, confirm, read_line, run_menu, typed_path
from runtime.text.names import checked_name

if TYPE_CHECKING:
    from rag.rag_store import RagStore

app = Typer(help="Manage and search the knowledge base. With no command, it shows a menu.")

Doc = Annotated[str, Argument(metavar="DOC", help="A document's path or name.")]


def _store() -> "RagStore":
    from rag.rag_store import get_rag_store

    return get_rag_store()


@app.callback(invoke_without_command=True)
def start(
    ctx: Context,
    index_now: Annotated[bool, Option("--index", help="The same as the index command.")] = False,
    list_now: Annotated[bool, Option("--list", help="The same as the list command.")] = False,
    kb: Kb = "default",
) -> int:
    if ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"kb": kb}}  # --kb may come before the command, too
        return 0
    code = index(kb=kb) if index_now else 0
    if list_now:
        list_documents(kb)
    if not index_now and not list_now:
        menu(kb)
    return code


@app.command()
def index(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...", help="Folders or files.", readable=False)] = None,
    kb: Kb = "default",
    rebuild: Annotated[bool, Option("--rebuild", help="Embed everything again, with today's model.")] = False,
    as_json: AsJson = False,
) -> int:
    """Index new and changed files, and drop deleted ones."""
    from database.vector_store import EmbedderChanged
    from rag import indexing, views

    try:
        report = indexing.index(_store(), checked_name(kb), list(map(Path, expanded(paths or ()))), rebuild=rebuild)
    except EmbedderChanged as error:
        if rebuild or not at_terminal():
            raise
        screen.warn(str(error))
        return index(paths, kb, True, as_json) if confirm(t("Rebuild it now?")) else error.exit_code
    views.show_report(report, as_json=as_json)
    return 0 if report.added + report.changed + report.unchanged or not report.problems else 1


@app.command()
def search(
    query: Query = None,
    kb: Kb = "default",
    limit: HowMany = 5,
    queries: Queries = None,
    explain: Annotated[bool, Option("--explain", help="Show each hit's position at every stage.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the passages that best match a query."""
    from rag import views
    from runtime.context import RunContext

    asked, store, ctx = queries_of(query, queries), _store(), RunContext(listeners=(screen.NoticesOnce(),))
    if (kb := checked_name(kb)) not in store.names():
        screen.say(store.how_to_fill(kb), "yellow")
    for text in asked:
        views.show_passages(text, store.search(text, kb, limit, ctx), explain=explain, as_json=as_json or bool(queries))


@app.command("list")
def list_documents(kb: Kb = "default", as_json: AsJson = False) -> None:
    """List the indexed documents."""
    documents = _store().documents(kb := checked_name(kb))
    if as_json:
        screen.show_json([{"source": document.source, "chunks": document.chunks} for document in documents])
    elif documents:
        screen.show_table([t("Document"), t("Chunks")], [(found.source, found.chunks) for found in documents])
    else:
        screen.say(_store().how_to_fill(kb))


@app.command()
def show(document: Doc, kb: Kb = "default", as_json: AsJson = False) -> None:
    """Print the text that was extracted from a document."""
    source = _store().source_of(kb := checked_name(kb), document)
    pages = _store().pages(kb, source)
    if as_json:
        screen.show_json({"source": source, "text": "\n\n".join(page.text for page in pages)})
        return
    for page in pages:
        if page.number:
            screen.say(t("page {page}", page=page.number), "dim")
        screen.show_result(page.text)


@app.command()
def remove(document: Doc, kb: Kb = "default") -> None:
    """Take a document, or a folder of them, out of the knowledge base. The files stay."""
    from rag import uploads

    source, swept = uploads.remove(_store(), checked_name(kb), document)
    screen.say(t("Removed {path}. It comes back only if you index that very path.", path=source) + f" {swept}")


@app.command()
def clear(kb: Kb = "default", yes: Yes = False) -> None:
    """Empty the knowledge base. The files themselves stay."""
    from rag import uploads

    if confirm_loss(t("Remove every document from the knowledge base {kb}?", kb=checked_name(kb)), yes=yes):
        screen.say(f"{t('Cleared.')} {uploads.clear(_store(), checked_name(kb))}")


@app.command("eval")
def evaluate(
    path: Annotated[
        Path,
        Argument(
            metavar="PATH",
            help="A file of questions with their sources; or a folder with corpus.jsonl and queries.jsonl.",
        ),
    ],
    kb: Kb = "default",
    limit: Annotated[int | None, Option("--limit", min=1, help="Use only the first N.", metavar="N")] = None,
    as_json: AsJson = False,
) -> None:
    """Score each stage of retrieval on a set with known answers."""
    from rag import evaluation, views
    from runtime.context import RunContext

    ctx = RunContext(listeners=(screen.NoticesOnce(),))
    if path.is_dir():
        result = evaluation.evaluate(path, limit, ctx)
    else:
        result = evaluation.evaluate_knowledge_base(_store(), checked_name(kb), path, limit, ctx)
    screen.show_json(asdict(result)) if as_json else views.show_evaluation(result)


def menu(kb: str = "default") -> None:
    chosen = [checked_name(kb)]

    def index_folder() -> None:
        typed = read_line(t("Folder or file (empty for the usual ones): "))
        index([typed_path(typed)] if typed else None, chosen[0])

    def switch() -> None:
        screen.say(t("These have documents: {names}.", names=", ".join(_store().names()) or "-"))
        chosen[0] = checked_name(read_line(t("Name: ")) or chosen[0])

    entries: list[Entry] = [
        (t("Index documents"), index_folder),
        (t("List documents"), lambda: list_documents(chosen[0])),
        (t("Search"), lambda: search(read_line(t("Query: "), remember=True), chosen[0], explain=True)),
        (t("Show a document"), lambda: show(read_line(t("Name: ")), chosen[0])),
        (t("Remove a document"), lambda: remove(read_line(t("Name: ")), chosen[0])),
        (t("Clear"), lambda: clear(chosen[0])),
        (t("Use another knowledge base"), switch),
    ]
    run_menu(lambda: t("Knowledge base: {kb}", kb=chosen[0]), entries, t("Back"))


if __name__ == "__main__":
    screen.run_program(lambda: run_app(app, "python -m rag.document_preprocess.rag_manager"))
