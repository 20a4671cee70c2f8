"""The comparison view: one task, and a live column for each agent."""

from fastapi import APIRouter, Response

from lab.evaluation.compare import compare, line_up
from lab.report.tables import comparison_table
from rag.rag_store import DEFAULT_KB
from runtime.events import Json
from runtime.text.names import listed_names
from web.exchange import Body, Name, Prompt
from web.feed import Feed
from web.page.rendering import html
from web.page.run_view import LiveRunView
from web.turns import SharedTurns

router = APIRouter()


class Comparison(Body):
    prompt: Prompt
    agents: list[str]
    tools: str = ""
    expected: str = ""
    kb: str = DEFAULT_KB


@router.post("/compare")
async def run_comparison(session: Name, asked: Comparison, turns: SharedTurns) -> Response:
    tools, feed = listed_names(asked.tools) or None, Feed()
    options: Json = {"session": session, "knowledge_base": asked.kb, "tool_names": tools}

    async def work() -> None:
        agents = await line_up(asked.agents, options)
        views = {agent.name: LiveRunView(feed.send, agent.name, isolated=True) for agent in agents}
        feed.send("agents", names=list(views))
        entries = await compare(
            agents,
            asked.prompt,
            asked.expected.strip() or None,
            on_entry=lambda entry: views[entry.response.agent].finish(),
            listeners=lambda agent: [views[agent.name]],
        )
        ids = ",".join(entry.response.run_id for entry in entries)
        feed.send("table", html=html("comparison", table=comparison_table(entries), ids=ids))

    return feed.of(turns.start(f"(compare {session})", work))
