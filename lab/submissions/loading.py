"""Making submissions into rows of an experiment. None of their code is loaded into this process."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from agent.core.agent import Agent
from agent.registry import AGENTS, AgentEntry
from lab.projects.importing import Package
from lab.projects.plugins import PLUGINS, Plugin, failing_agent
from lab.submissions.remote_agent import RemoteAgent, loaded
from lab.submissions.unpacking import files_of
from runtime.errors import PlaygroundError, UsageError
from runtime.i18n import t
from runtime.text.names import checked_name
from runtime.threads import all_of
from runtime.workspace.folder import Files

_AT_ONCE = 4


@dataclass(frozen=True)
class Submission:
    name: str  # the student's
    path: Path
    files: Files
    problem: str = ""  # why it cannot be read

    @classmethod
    def read(cls, name: str, path: Path, apart_from: Path | None = None) -> "Submission":
        """`apart_from` is the file of tasks, in case it lies inside the folder."""
        try:
            files = files_of(path)
        except (UsageError, OSError) as error:
            return cls(name, path, {}, str(error))
        answers = apart_from.resolve() if apart_from else None
        return cls(name, path, {one: data for one, data in files.items() if (path / one).resolve() != answers})


class _Agent(BaseModel):
    name: str
    converses: bool
    also_tools: list[str] | None


class _Described(BaseModel):
    agents: list[_Agent] = Field(max_length=10)
    tools: list[str]


async def load_submissions(submissions: Sequence[Submission]) -> list[Plugin]:
    """One that cannot be loaded has a `problem`, and an agent that always fails with it."""
    turns = asyncio.Semaphore(_AT_ONCE)

    async def load(one: Submission) -> Plugin:
        plugin = Plugin(one.name, one.path, Package(one.path), stands_apart=True, is_a_submission=True)
        plugin.files_at_import = {name: hashlib.sha256(data).hexdigest() for name, data in one.files.items()}
        try:
            async with turns:
                plugin.agents, plugin.remote_tools = await agents_of(one)
        except PlaygroundError as error:
            plugin.problem = str(error)
            plugin.agents = [failing_agent(f"{one.name}/-", plugin.problem)]
        return plugin

    for plugin in (plugins := await all_of(map(load, submissions))):
        PLUGINS.append(plugin)
        AGENTS.update(
            {kind.name: AgentEntry(kind.name, kind, kind.name, project=plugin.name) for kind in plugin.agents}
        )
    return plugins


async def agents_of(one: Submission) -> tuple[list[type[Agent]], list[str]]:
    if one.problem:
        raise PlaygroundError(one.problem)
    start = one.path.name if one.path.name in one.files and one.path.is_file() else "."
    process, said = await loaded(one.files, start)
    process.close()
    try:
        described = _Described.model_validate(said)
    except ValidationError:
        raise PlaygroundError(t("Its code sent something that makes no sense.")) from None
    if not described.agents:
        raise PlaygroundError(t("{name} has no agent.", name=one.name))
    kinds: list[type[Agent]] = []
    for number, agent in enumerate(described.agents):
        own = {
            "name": f"{one.name}/{checked_name(agent.name).lower()}",
            "number": number,
            "also_tools": agent.also_tools,
        }
        own |= {"files": one.files, "start": start, "own_tools": described.tools}
        kinds.append(type("Submitted", (RemoteAgent,), own | ({"conversation": None} if agent.converses else {})))
    return kinds, described.tools
