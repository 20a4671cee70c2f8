"""`rag_query`: the knowledge base, as a tool."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from runtime import citations
from runtime.context import RunContext
from runtime.events import Json, Retrieved
from runtime.names import checked_name
from runtime.threads import in_thread
from tools.tool import FunctionTool, Tool

if TYPE_CHECKING:
    from rag.rag_store import RagStore

MAX_PASSAGES = 50
_HOW_TO_CITE = (
    "Answer from these passages, and put the number of the passage after each claim, like this: [{number}]. "
    "If they do not hold the answer, say so."
)


def rag_tool(store: "RagStore | None" = None) -> Tool:
    def search(ctx: RunContext, query: str, asked_for: str, top_k: int) -> list[Json] | str:
        from rag.rag_store import get_rag_store

        documents = store or get_rag_store()
        filled = documents.names()
        kb = checked_name(asked_for) if asked_for in filled else ctx.knowledge_base
        if kb not in filled:
            return documents.how_to_fill(kb)
        if asked_for not in ("", kb):
            ctx.repair("There is no knowledge base called {asked}, so {kb} is searched.", asked=asked_for, kb=kb)
        return [passage.to_json() for passage in documents.search(query, kb, top_k, ctx)]

    async def rag_query(
        ctx: RunContext,
        query: str,
        knowledge_base: str | None = None,
        top_k: Annotated[int, Field(ge=1, le=MAX_PASSAGES)] = 5,
    ) -> str:
        """Search the user's documents and files."""
        found = await in_thread(lambda: search(ctx, query, knowledge_base or "", top_k))
        if isinstance(found, str):
            return found
        if not found:
            return "No passage matches. Try other words."
        passages = citations.numbered(found, citations.by_number(ctx.happened(Retrieved)))
        ctx.emit(Retrieved(query=query, items=passages))
        return "\n\n".join([*map(_for_model, passages), _HOW_TO_CITE.format(number=passages[0]["number"])])

    tool = FunctionTool(rag_query, example={"query": "What is an agent?"})
    tool.timeout = 600  # the first search may have to download the reranker
    tool.max_result_characters = 200_000  # top_k bounds it, and a passage that is cited must have been shown
    return tool


def _for_model(passage: Json) -> str:
    page = f"page {passage['page']}" if passage["page"] else ""
    place = ", ".join(filter(None, [Path(passage["source"]).name, page, passage["heading"]]))
    return f"[{passage['number']}] {place}\n{passage['text']}"
