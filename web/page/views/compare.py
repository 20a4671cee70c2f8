"""Starting a comparison: one task, and a live column for each agent."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from agent.registry import BASELINE
from lab.evaluation.compare import compare
from lab.evaluation.experiment import Experiment, Question
from lab.evaluation.rows import Variants, line_up
from lab.evaluation.running import Runner
from lab.scoring.helper import Helper
from lab.scoring.task import Task
from rag.rag_store import DEFAULT_KB
from runtime.events import Json
from web.exchange import MAX_PROMPT_CHARACTERS, Body, Name, Prompt, served_tools
from web.page.jobs import Job, SharedJobs
from web.page.run_view import LiveRunView
from web.page.views.experiments import keep

router = APIRouter()


class Comparison(Body):
    prompt: Prompt
    agents: tuple[str, ...] = ()
    tools: str = ""
    expected: Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS)] = ""


@router.post("/compare")
async def start(session: Name, asked: Comparison, jobs: SharedJobs, kb: Name = DEFAULT_KB) -> Json:
    options: Json = {"session": session, "knowledge_base": kb, "tool_names": served_tools(asked.tools)}
    task = Task(id="1", question=asked.prompt, answer=asked.expected.strip() or None)

    async def work(job: Job) -> None:
        entrants, loop = await line_up(Variants(asked.agents or [BASELINE]), options), asyncio.get_running_loop()
        views = {one.row.name: LiveRunView(job.send, one.row.name) for one in entrants}

        def soon(action: Callable[..., None], *arguments: object) -> None:
            loop.call_soon_threadsafe(action, *arguments)  # each agent works in a thread of its own

        entries = await compare(
            entrants,
            task,
            Runner(Helper(entrants[0].llm, entrants[0].row.model)),
            on_entry=lambda entry: soon(views[entry.result.row].close),
            listeners=lambda row: [partial(soon, views[row.name])],
        )
        rows, results = [one.row for one in entrants], [entry.result for entry in entries]
        keep(job, Experiment("comparison", task.question, rows, Question.all_of([task]), results))

    return {"address": jobs.start(Job(session, "compare", asked.prompt, work)).address}
