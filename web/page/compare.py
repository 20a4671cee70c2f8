"""The comparison view: one task, and a live column for each agent."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from lab.evaluation.compare import compare
from lab.evaluation.rows import Variants, line_up
from lab.evaluation.running import Runner
from lab.report.tables import comparison_table
from lab.scoring.task import Task
from rag.rag_store import DEFAULT_KB
from runtime.events import Json
from runtime.text.names import listed_names
from web.exchange import MAX_PROMPT_CHARACTERS, Body, Name, Prompt
from web.feed import Feed
from web.page.rendering import html
from web.page.run_view import LiveRunView
from web.turns import SharedTurns

router = APIRouter()


class Comparison(Body):
    prompt: Prompt
    agents: list[str]
    tools: str = ""
    expected: Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS)] = ""
    kb: str = DEFAULT_KB


@router.post("/compare")
async def run_comparison(session: Name, asked: Comparison, turns: SharedTurns) -> Response:
    tools, feed = listed_names(asked.tools) or None, Feed()
    options: Json = {"session": session, "knowledge_base": asked.kb, "tool_names": tools}

    async def work() -> None:
        entrants, loop = await line_up(Variants(asked.agents), options), asyncio.get_running_loop()
        views = {one.row.name: LiveRunView(feed.send, one.row.name, isolated=True) for one in entrants}
        feed.send("agents", names=list(views))

        def soon(action: Callable[..., None], *arguments: object) -> None:
            loop.call_soon_threadsafe(action, *arguments)  # each agent works in a thread of its own

        entries = await compare(
            entrants,
            Task(question=asked.prompt, answer=asked.expected.strip() or None),
            Runner(judge=(entrants[0].llm, entrants[0].row.model)),
            on_entry=lambda entry: soon(views[entry.result.row].finish),
            listeners=lambda row: [partial(soon, views[row.name])],
        )
        results = [entry.result for entry in entries]
        ids = ",".join(result.run_id for result in results)
        feed.send("table", html=html("comparison", table=comparison_table(results), ids=ids))

    return feed.of(turns.start(f"(compare {session})", work))
