"""The knowledge view. Documents come by upload: the page cannot name a path of the server's to index."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

from fastapi import APIRouter, Response, UploadFile

from rag import indexing, uploads, views
from rag.document_folder import seeded_document_folder
from rag.rag_store import get_rag_store, no_such_document
from rag.sharing import check_is_own, is_shared, reading
from runtime.context import RunContext
from runtime.events import Json
from runtime.i18n import t
from runtime.text.citations import place_of
from runtime.threads import in_thread
from web.exchange import Name
from web.page.rendering import Notices, fragment
from web.page.run_view import by_name
from web.replies import without_commands
from web.turns import SharedTurns, Turns

router = APIRouter(prefix="/knowledge")

PASSAGES_SHOWN = 8


@router.get("")
def documents(kb: Name) -> Response:
    is_read_only = is_shared(kb)
    with reading(kb):
        return _documents(kb, [], is_read_only=is_read_only)


@router.get("/embedding")
def embedding(kb: Name) -> Response:
    with reading(kb):
        return fragment("embedding", **_embedding(kb))


@router.get("/search")
def search(kb: Name, query: str) -> Response:
    notices = Notices()
    with reading(kb):
        found = get_rag_store().search(query, kb, PASSAGES_SHOWN, RunContext(listeners=(notices,)))
    passages = [(place_of(by_name(one.to_json())), one.hit) for one in found]
    return fragment("passages", passages=passages, notices=notices)


@router.get("/document")
def document(kb: Name, source: str) -> Response:
    with reading(kb):
        return fragment("document", name=PurePath(source).name, pages=get_rag_store().pages(kb, _known(kb, source)))


@router.post("/upload")
async def upload(kb: Name, file: UploadFile, turns: SharedTurns) -> Json:
    check_is_own(kb)
    data, name = await file.read(), file.filename or ""
    outcome, warnings = await turns.finish(
        f"(knowledge {kb}: {name})", lambda: in_thread(lambda: uploads.add(get_rag_store(), kb, name, data))
    )
    said = {
        "added": t("{name} was added.", name=name),
        "replaced": t("{name} replaced the earlier one.", name=name),
        "unchanged": t("{name} is there already, and is unchanged.", name=name),
    }
    return {"said": " ".join([said[outcome], *warnings])}


@router.post("/remove")
async def remove(kb: Name, source: str, turns: SharedTurns) -> Response:
    return await _change(turns, kb, lambda: [str(uploads.remove(get_rag_store(), kb, _known(kb, source))[1])])


@router.post("/clear")
async def clear(kb: Name, turns: SharedTurns) -> Response:
    return await _change(turns, kb, lambda: [str(uploads.clear(get_rag_store(), kb))])


@router.post("/refresh")
async def refresh(kb: Name, turns: SharedTurns) -> Response:
    return await _change(turns, kb, lambda: _told(indexing.refresh(get_rag_store(), kb)))


@router.post("/add-folder")
async def add_folder(kb: Name, turns: SharedTurns) -> Response:
    return await _change(
        turns, kb, lambda: _told(indexing.index(get_rag_store(), kb, [seeded_document_folder()], later=True))
    )


def _told(report: indexing.IndexReport) -> list[str]:
    problems = {PurePath(path).name: without_commands(reason) for path, reason in report.problems.items()}
    named = replace(report, problems=problems, unsupported=[PurePath(path).name for path in report.unsupported])
    return [views.counts_of(report), *views.warnings_of(named)]


async def _change(turns: Turns, kb: str, change: Callable[[], list[str]]) -> Response:
    check_is_own(kb)
    return await turns.finish(f"(knowledge {kb})", lambda: in_thread(lambda: _documents(kb, change())))


def _embedding(kb: str) -> Json:
    store = get_rag_store()
    waiting = max(0, store.lacking_vectors(kb) - len(store.refused))
    return {"waiting": waiting, "problem": without_commands(store.later.problems.get(kb, ""))}


def _documents(kb: str, notices: list[str], *, is_read_only: bool = False) -> Response:
    for source, reason in get_rag_store().refusals(kb).items():
        values = {"path": PurePath(source).name, "reason": without_commands(reason)}
        notices.append(t("Some of {path} can be found only by keyword. {reason}", **values))
    listed = [(PurePath(one.source).name, one) for one in get_rag_store().documents(kb)]
    return fragment("documents", documents=listed, notices=notices, is_read_only=is_read_only, **_embedding(kb))


def _known(kb: str, source: str) -> str:
    if source not in (one.source for one in get_rag_store().documents(kb)):
        raise no_such_document(source)
    return source
