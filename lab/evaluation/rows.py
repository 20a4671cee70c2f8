"""The rows of an experiment: each agent, on each model, with each set of prompts. Each row has a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent.core.agent import Agent
from agent.registry import AGENTS, BASELINE, AgentEntry, agent_class, check_options, entries_called
from lab.projects.plugins import PLUGINS, Plugin
from lab.projects.prompts import find_prompt
from lab.scoring.task import Task
from llm.llm_client import LLMClient
from llm.profiles import client_and_model
from runtime.context import RunContext, read_prompt
from runtime.errors import UsageError
from runtime.events import Json, Listener
from runtime.i18n import t
from tools.tool_manager import get_tool_manager

AS_NAMED = "as-named"  # the row in which each task goes to the agent that it names


@dataclass(frozen=True)
class Row:
    name: str  # agent@model+prompts, without the parts that all rows share
    agent: str
    model: str
    prompts: str = ""  # the name of the folder; empty for the usual ones


@dataclass(frozen=True)
class ChangedPrompt:
    prompts: str  # as in a row
    name: str
    usual: str
    text: str


@dataclass(frozen=True)
class Variants:
    agents: Sequence[str] | None = None
    models: Sequence[str] = ()  # models or profiles
    prompts: Mapping[str, dict[str, str]] = field(default_factory=dict)  # each folder's overlay, by its name
    against: str | None = None
    as_named: bool = False  # the agents share one row

    def for_tasks(self, tasks: Sequence[Task]) -> "Variants":
        named = [task.for_agent for task in tasks if task.for_agent]
        if self.agents or len(named) < len(tasks):
            return self
        return replace(self, agents=list(dict.fromkeys(named)), as_named=True)


@dataclass(frozen=True)
class Entrant:
    """A row, and how to make its agent. Each run gets a new one, so that nothing carries over from task to task."""

    row: Row
    kind: type[Agent]
    llm: LLMClient
    options: Json
    plugin: Plugin | None = None
    tools_are_named: bool = False  # by the user
    by_agent: Mapping[str, "Entrant"] = field(default_factory=dict)  # for the row AS_NAMED

    def for_task(self, task: Task) -> "Entrant":
        return self.by_agent.get(task.for_agent or "", self)

    @property
    def is_embedded(self) -> bool:
        return self.llm.provider.name == "local"


def usual_agents() -> list[str]:
    """With a project folder, its agents are what the user wants to measure."""
    plugins = filter(None, map(_plugin_of, AGENTS.values()))
    has_a_project = any(plugin.is_a_submission or plugin.path.is_dir() for plugin in plugins)
    compared = [entry for entry in AGENTS.values() if entry.compared]
    return [entry.name for entry in compared if entry.project or entry.name == BASELINE or not has_a_project]


async def line_up(variants: Variants, options: Json, listeners: Sequence[Listener] = ()) -> list[Entrant]:
    """All get the same tools and limits. Models and tools are loaded here, so that no agent's time includes that."""
    entries, ctx = _entries(variants), RunContext(listeners=tuple(listeners))
    check_options([entry.load() for entry in entries], options)
    named = options.get("tool_names")
    shared, overlays = await _shared_tools(ctx, named), _overlays(variants)
    entrants: dict[str, Entrant] = {}
    for given in variants.models or [""]:
        llm, model = client_and_model(given or None)
        model = await llm.prepare(ctx, model)
        for entry in entries:
            kind, plugin = entry.load(), _plugin_of(entry)
            own = [name for name in (plugin.tool_names if plugin else ()) if name in (named or ())]
            equal: Json = options | {"model": model}
            if named is not None or not kind.brings_tools:
                equal["tool_names"] = list(dict.fromkeys(shared + own))
            for prompts, overlay in overlays.items():
                if entry.name == BASELINE:  # it has one prompt, so most folders make no difference to it
                    overlay = {name: text for name, text in overlay.items() if name == BASELINE}
                    prompts = prompts if overlay else ""
                name = f"{kind.name}@{given}" if len(variants.models) > 1 else kind.name
                name += f"+{prompts}" if prompts and len(overlays) > 1 else ""
                chosen = equal | ({"prompt_overlay": overlay} if overlay else {})
                known = kind.own_options(chosen)
                if not plugin:  # a wrong option fails now; a plugin's constructor may fail only its own row
                    kind(**known)
                row = Row(name, kind.name, model, prompts)
                entrants[name] = Entrant(row, kind, llm, known, plugin, tools_are_named=named is not None)
    lined_up = _as_named(entrants, variants.agents or ()) if variants.as_named else list(entrants.values())
    baselines([entrant.row for entrant in lined_up], variants.against)  # so that a wrong name fails now
    return lined_up


def _as_named(entrants: Mapping[str, Entrant], agents: Sequence[str]) -> list[Entrant]:
    """The baselines, and one row for all of `agents` on each model and with each set of prompts."""
    rows = {name: one for name, one in entrants.items() if one.row.agent == BASELINE}
    for agent in agents:
        for one in (one for one in entrants.values() if one.kind is agent_class(agent)):
            name = AS_NAMED + one.row.name.removeprefix(one.row.agent)
            shared = rows.get(name) or replace(one, row=replace(one.row, name=name, agent=AS_NAMED))
            rows[name] = replace(
                shared, by_agent={**shared.by_agent, agent: replace(one, row=replace(one.row, name=name))}
            )
    return list(rows.values())


def _entries(variants: Variants) -> list[AgentEntry]:
    names = list(AGENTS) if variants.agents == ["all"] else variants.agents or usual_agents()
    named_baseline = [name for name in AGENTS if name == (variants.against or "").lower().split("@")[0].split("+")[0]]
    broken = [entry for entry in AGENTS.values() if (plugin := _plugin_of(entry)) and plugin.problem]
    found = [entry for name in (BASELINE, *named_baseline, *names) for entry in entries_called(name)]
    return list(dict.fromkeys(found + broken))  # a submission that cannot be loaded must not vanish from the marks


def _plugin_of(entry: AgentEntry) -> Plugin | None:
    return next((plugin for plugin in PLUGINS if plugin.name == entry.project), None)


async def _shared_tools(ctx: RunContext, names: Sequence[str] | None) -> list[str]:
    private = {name for plugin in PLUGINS if not plugin.shared_tools for name in plugin.tool_names}
    manager = get_tool_manager()
    usual = await manager.select(ctx, None) if names is None or private.intersection(names) else {}
    tools = usual if names is None else await manager.select(ctx, [n for n in names if n in usual or n not in private])
    for name in (name for name in tools if tools[name].personal and names):
        ctx.notice("{tool} is left out, since a comparison does not touch memories.", tool=name)
    return [name for name, tool in tools.items() if not tool.personal]


def _overlays(variants: Variants) -> dict[str, dict[str, str]]:
    """One folder applies to all rows. With --against the usual prompts take part too, unless folders are compared."""
    against = variants.against or ""
    names_a_folder = "+" in against or against in variants.prompts
    with_usual = not variants.prompts or (against and (len(variants.prompts) == 1 or not names_a_folder))
    return {**({"": {}} if with_usual else {}), **variants.prompts}


def changed_prompts(variants: Variants) -> list[ChangedPrompt]:
    return [
        ChangedPrompt(folder, name, read_prompt(find_prompt(name)), text)
        for folder, overlay in variants.prompts.items()
        for name, text in overlay.items()
    ]


def baselines(rows: Sequence[Row], against: str | None) -> dict[str, Row]:
    """For each row's name, the row that it is tested against. That is the row itself if it is a baseline.

    `against` may name several rows: an agent on each model, or each agent on a model. A row gets the most alike.
    """
    wanted = (against or BASELINE).strip().lower()
    ways = (
        lambda row: row.name,
        lambda row: f"{row.agent}+{row.prompts}".rstrip("+"),
        lambda row: row.agent,
        lambda row: row.name.partition("@")[2].removesuffix(f"+{row.prompts}"),
        lambda row: row.model,
        lambda row: row.prompts,
        lambda row: row.agent.rpartition("/")[0],
    )
    named = next(filter(None, ([row for row in rows if way(row).lower() == wanted] for way in ways)), None)
    if not named:
        known = ", ".join(row.name for row in rows)
        raise UsageError(
            t("There is no row called {name} to test against. Choose from: {known}.", name=against, known=known)
        )

    usual = {(row.agent, row.model): row for row in rows if not row.prompts}

    def baseline_of(row: Row) -> Row:
        if row.prompts and not against and (row.agent, row.model) in usual:
            return usual[row.agent, row.model]  # or a change with no effect would get the credit for its agent
        if row in named:
            return next(one for one in named if one.agent == row.agent)
        return max(named, key=lambda one: (one.agent == row.agent, one.model == row.model, one.prompts == row.prompts))

    return {row.name: baseline_of(row) for row in rows}
