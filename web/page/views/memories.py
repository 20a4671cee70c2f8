"""The memory view."""

from fastapi import APIRouter, Response

from memory import manual
from memory.extraction import decision_of
from memory.memory_store import get_memory_store
from memory.records import Memory
from memory.views import decision_text, headings, row_of
from runtime.context import RunContext
from runtime.i18n import t
from web.exchange import Body, Name
from web.page.rendering import Notices, fragment
from web.replies import as_json, inert_file

router = APIRouter(prefix="/memories")

MEMORIES_SHOWN = 200
RESULTS_SHOWN = 10


class Note(Body):
    text: str


@router.get("")
def list_memories(session: Name, query: str = "") -> Response:
    if not query.strip():
        return _latest(session, [])
    notices, revision = Notices(), revision_of(session)
    found = get_memory_store().hits(query, session, RESULTS_SHOWN, RunContext(listeners=(notices,)))
    return _table([memory for memory, hit in found if hit.is_a_match], notices, revision, query)


@router.get("/revision")
def revision_of(session: Name) -> str:
    """It changes with the memories, and is cheap to ask for."""
    collection = get_memory_store().collection(session)
    return f"{collection.id}.{collection.revision}" if collection else ""


@router.post("/add")
def add(session: Name, note: Note) -> Response:
    notices = Notices()
    stored = manual.add(get_memory_store(), RunContext(session=session, listeners=(notices,)), note.text)
    return _latest(session, [decision_text(decision_of(stored)), *notices])


@router.post("/edit")
def edit(session: Name, id: str, note: Note) -> Response:
    store, notices = get_memory_store(), Notices()
    stored = manual.edit(store, RunContext(session=session, listeners=(notices,)), store.get(session, id), note.text)
    return _latest(session, [decision_text(decision_of(stored)), *notices])


@router.post("/forget")
def forget(session: Name, id: str) -> Response:
    store = get_memory_store()
    return _latest(session, manual.forget_and_report(store, session, store.get(session, id)))


@router.post("/clear")
def clear(session: Name) -> Response:
    return _latest(session, [f"{t('Cleared.')} {get_memory_store().forget_everything(session)}"])


@router.get("/export")
def export(session: Name) -> Response:
    store = get_memory_store()
    lines = [as_json(manual.exported(store, memory)) + "\n" for memory in store.memories(session)]
    return inert_file(f"memories-{session}.jsonl", "".join(lines).encode())


def _latest(session: str, notices: list[str]) -> Response:
    revision = revision_of(session)
    if len(memories := get_memory_store().memories(session)[::-1]) > MEMORIES_SHOWN:
        notices.append(
            t(
                "These are the latest {shown} of {count}. Search finds the rest.",
                shown=MEMORIES_SHOWN,
                count=len(memories),
            )
        )
    return _table(memories[:MEMORIES_SHOWN], notices, revision)


def _table(memories: list[Memory], notices: list[str], revision: str, query: str = "") -> Response:
    listed = [(one, get_memory_store().history(one)) for one in memories]
    values = {"headings": headings(), "row_of": row_of, "revision": revision, "query": query}
    return fragment("memories", memories=listed, notices=notices, **values)
