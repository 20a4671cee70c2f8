"""What a task needs around its runs: fresh plugins, its world, and a session for its turns and memories."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from agent.core.session import Session
from lab.evaluation.rows import Entrant
from lab.projects.copies import fresh_plugins, state_of
from lab.projects.plugins import Plugin, failing_agent
from lab.scoring.grading import OWN_SCORERS
from lab.scoring.task import EVERYDAY, Task
from lab.submissions.remote_agent import RemoteAgent
from memory.keeper import OnlyRecalls
from runtime.errors import located
from runtime.events import Json
from runtime.own_copies import own_copy
from runtime.threads import in_thread, within


@dataclass(frozen=True)
class Stage:
    agent: Agent
    plugins: list[Plugin]  # this run's own copies, if their data is of interest
    today: str | None
    isolated: bool  # otherwise the session is a new one

    def state(self) -> Json:
        return self.agent.opened.state() if self.agent.opened else state_of(self.plugins)


@asynccontextmanager
async def stage_for(entrant: Entrant, task: Task, seconds: float | None) -> AsyncIterator[Stage]:
    """`seconds` is how long a plugin may take to make its agent."""
    options, today = await _options_for(entrant, task)
    async with fresh_plugins(entrant.plugin) as plugins, _session_for(entrant, task) as in_the_session:
        if problem := next((plugin.problem for plugin in plugins if plugin.problem), None):
            agent = failing_agent(entrant.row.agent, problem)(llm=entrant.llm)
        else:
            agent = await _agent_of(entrant, options | in_the_session, seconds)
        looks_at_the_state = task.state is not None or task.kind in OWN_SCORERS
        async with agent.in_its_process() if isinstance(agent, RemoteAgent) else nullcontext():
            yield Stage(agent, plugins * looks_at_the_state, today, isolated=not in_the_session)


async def _options_for(entrant: Entrant, task: Task) -> tuple[Json, str | None]:
    options, today = dict(entrant.options), None
    if entrant.llm.given_settings:
        options["llm"] = entrant.llm  # a profile's client
    if task.world == EVERYDAY:
        from lab.everyday.stand_ins import TODAY
        from lab.everyday.world import open_world

        tools, offered = await open_world(task.extra_tools)
        today = TODAY
        options |= {"tools": tools, "knowledge_base": "default"}
        if not entrant.tools_are_named:
            options["tool_names"] = offered
    elif task.world:
        options["world"] = task.world
    elif task.memories and not entrant.tools_are_named and "tool_names" in options:
        options["tool_names"] = [*options["tool_names"], "memory_query"]
    if (options.get("world") or entrant.kind.world) and not entrant.tools_are_named and task.world != EVERYDAY:
        options.pop("tool_names", None)  # so it has the world's
    return options, today


@asynccontextmanager
async def _session_for(entrant: Entrant, task: Task) -> AsyncIterator[Json]:
    """The options that put an agent into a new session, if the task needs one."""
    if not (task.turns or task.customer or task.memories or task.world == EVERYDAY):
        yield {}
        return

    from memory.manual import Line

    keeper = OnlyRecalls(settings=entrant.llm.given_settings)
    session = Session(f"evaluation-{secrets.token_hex(6)}", keeper)
    try:
        facts = [Line(text=text, source_type="fact").statement() for text in task.memories]
        await in_thread(lambda: [keeper.store.put(session.name, fact) for fact in facts])
        yield {"session": session.name} | ({"memory": keeper} if issubclass(entrant.kind, ChatAgent) else {})
    finally:
        await session.reset()


async def _agent_of(entrant: Entrant, options: Json, seconds: float | None) -> Agent:
    if not entrant.plugin:
        return entrant.kind(**options)
    try:
        return await within(seconds, lambda: own_copy(entrant.kind)(**options))
    except Exception as error:
        return failing_agent(entrant.row.agent, located(error))(llm=entrant.llm)
