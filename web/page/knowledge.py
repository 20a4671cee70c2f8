"""The knowledge view. Documents come by upload: the page cannot name a path of the server's to index."""

from collections.abc import Callable
from pathlib import PurePath

from fastapi import APIRouter, Response, UploadFile

from rag import indexing, uploads, views
from rag.rag_store import get_rag_store, no_such_document
from runtime.context import RunContext
from runtime.text.citations import place_of
from runtime.threads import in_thread
from web.exchange import Name
from web.page.rendering import Notices, fragment
from web.turns import SharedTurns, Turns

router = APIRouter(prefix="/knowledge")

PASSAGES_SHOWN = 8


@router.get("")
def documents(kb: Name) -> Response:
    return _documents(kb, [])


@router.get("/search")
def search(kb: Name, query: str) -> Response:
    notices = Notices()
    found = [
        one.to_json() for one in get_rag_store().search(query, kb, PASSAGES_SHOWN, RunContext(listeners=(notices,)))
    ]
    return fragment("passages", passages=found, place_of=place_of, notices=notices)


@router.get("/document")
def document(kb: Name, source: str) -> Response:
    return fragment("document", source=source, pages=get_rag_store().pages(kb, _known(kb, source)))


@router.post("/upload")
async def upload(kb: Name, file: UploadFile, turns: SharedTurns) -> Response:
    data = await file.read()
    return await _change(turns, kb, lambda: uploads.add(get_rag_store(), kb, file.filename or "", data))


@router.post("/remove")
async def remove(kb: Name, source: str, turns: SharedTurns) -> Response:
    return await _change(turns, kb, lambda: uploads.remove(get_rag_store(), kb, _known(kb, source)))


@router.post("/clear")
async def clear(kb: Name, turns: SharedTurns) -> Response:
    return await _change(turns, kb, lambda: uploads.clear(get_rag_store(), kb))


@router.post("/index")
async def index_again(kb: Name, turns: SharedTurns) -> Response:
    def index() -> list[str]:
        report = indexing.index(get_rag_store(), kb)
        return [views.counts_of(report), *views.warnings_of(report)]

    return await _change(turns, kb, index)


async def _change(turns: Turns, kb: str, change: Callable[[], list[str] | None]) -> Response:
    return await turns.finish(f"(knowledge {kb})", lambda: in_thread(lambda: _documents(kb, change() or [])))


def _documents(kb: str, notices: list[str]) -> Response:
    listed = [(PurePath(one.source).name, one) for one in get_rag_store().documents(kb)]
    return fragment("documents", documents=listed, notices=notices)


def _known(kb: str, source: str) -> str:
    if source not in (one.source for one in get_rag_store().documents(kb)):
        raise no_such_document(source)
    return source
