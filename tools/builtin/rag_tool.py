"""`rag_query`: the knowledge base, as a tool."""

from collections.abc import Container
from pathlib import Path
from typing import Annotated

from pydantic import Field

from database.db_connection import get_db_connection
from llm.llm_client import client_of
from llm.prompting.results import NOTHING_FOUND
from rag.overview import filled_in, overview
from rag.sharing import reading, shared_names
from runtime.context import RunContext
from runtime.events import Json, Retrieved
from runtime.settings import Settings
from runtime.text import citations
from runtime.threads import in_thread
from tools.tool import FunctionTool

MAX_PASSAGES = 50
_HOW_TO_CITE = "Cite a passage that you use like this: [{number}]."
_NOTHING_NEW = (
    f"{NOTHING_FOUND} but passages that are shown above. If they give the answer, answer now. "
    "If they name someone or something that you must know more about, search for that name alone."
)


class RagTool(FunctionTool):
    reads_private = True
    timeout = 600  # the first search may have to download the reranker
    max_result_characters = 200_000  # top_k bounds it, and a passage that is cited must have been shown

    def __init__(self, settings: Settings | None = None) -> None:
        """It searches the knowledge bases of `settings`, or else those of the agent's client."""
        super().__init__(self.rag_query, example={"query": "What is an agent?"})
        self._settings = settings

    def describe(self, ctx: RunContext) -> str:
        names = self._names(ctx)
        with reading(ctx.knowledge_base, self._settings or client_of(ctx).given_settings) as settings:
            return f"{self.description} {overview(get_db_connection(settings), ctx.knowledge_base, names)}".strip()

    def _names(self, ctx: RunContext) -> list[str]:
        own = filled_in(get_db_connection(self._settings or client_of(ctx).given_settings))
        return own if self._settings else [*own, *shared_names()]

    async def rag_query(
        self,
        ctx: RunContext,
        query: str,
        knowledge_base: str | None = None,
        top_k: Annotated[int, Field(ge=1, le=MAX_PASSAGES)] = 3,
    ) -> str:
        """Search the user's documents.

        Args:
            knowledge_base: leave it out, unless other knowledge bases are listed
        """
        found = await in_thread(lambda: self._search(ctx, query, knowledge_base or "", top_k))
        if isinstance(found, str):
            return found
        passages = citations.numbered(found, citations.by_number(ctx.happened(Retrieved, anywhere=True)))
        shown = _shown_in_this_loop(ctx)
        ctx.emit(Retrieved(query=query, items=passages))
        if all(one["number"] in shown for one in passages):
            return _NOTHING_NEW
        texts = [f"[{one['number']}] (shown above)" if one["number"] in shown else _for_model(one) for one in passages]
        return "\n\n".join([*texts, _HOW_TO_CITE.format(number=passages[0]["number"])])

    def _search(self, ctx: RunContext, query: str, asked_for: str, top_k: int) -> list[Json] | str:
        """The passages, or else what to tell the model."""
        from rag.rag_store import get_rag_store

        given, filled = self._settings or client_of(ctx).given_settings, self._names(ctx)
        kb = asked_for if asked_for in filled else ctx.knowledge_base
        if kb not in filled:
            return f"{NOTHING_FOUND}. {get_rag_store(given).how_to_fill(kb)}"
        if asked_for not in ("", kb):
            ctx.repair("There is no knowledge base called {asked}, so {kb} is searched.", asked=asked_for, kb=kb)
        with reading(kb, given) as settings:
            store = get_rag_store(settings)
            found = [passage.to_json() for passage in store.relevant(store.search(query, kb, top_k, ctx))]
        return found or f"{NOTHING_FOUND} in the user's documents."


def _shown_in_this_loop(ctx: RunContext) -> Container[int]:
    """A second search often finds the first one's passages, which the model still has in front of it."""
    loop = ctx.place.rpartition("/")[0]
    earlier = [found for found in ctx.happened(Retrieved) if found.query and found.place.rpartition("/")[0] == loop]
    return citations.by_number(earlier)


def _for_model(passage: Json) -> str:
    page = f"page {passage['page']}" if passage["page"] else ""
    place = ", ".join(filter(None, [Path(passage["source"]).name, page, passage["heading"]]))
    return f"[{passage['number']}] {place}\n{passage['text']}"
