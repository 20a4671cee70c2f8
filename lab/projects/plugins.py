"""A learner's own agents, tools and scorers, from a file or a folder. It is their code, and runs with their rights."""

import inspect
import re
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.registry import AGENTS, BUILT_IN, AgentEntry
from lab.projects.importing import Package, digest_of
from lab.scoring.grading import OWN_SCORERS, OwnScorer
from lab.scoring.task import SCORERS
from runtime import status
from runtime.context import RunContext
from runtime.errors import PlaygroundError, UsageError, describe
from runtime.i18n import t
from runtime.text.names import checked_name
from tools.tool import FunctionTool, Tool
from tools.tool_manager import get_tool_manager
from tools.world import OWN_WORLDS, World

MAX_LOADING_SECONDS = 30  # for a submission, and for a run's own copy of a plugin
_NOT_LOADED = re.compile(r"test_.*|.*_test|conftest|setup|[._](?!_init__).*")


@dataclass
class Plugin:
    name: str
    path: Path
    package: Package
    agents: list[type[Agent]] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    scorers: list[OwnScorer] = field(default_factory=list)
    worlds: list[type[World]] = field(default_factory=list)
    stands_apart: bool = False  # it is one of several projects, so nothing of it is for other agents
    is_a_submission: bool = False  # someone else's work, which runs in another process
    remote_tools: list[str] = field(default_factory=list)  # the names of the tools that it has there
    shared_tools: list[str] = field(default_factory=list)  # the names of those that every agent may be offered
    files_at_import: dict[str, str] = field(default_factory=dict)
    problem: str = ""  # why it could not be loaded

    @property
    def tool_names(self) -> list[str]:
        return [tool.name for tool in self.tools] + self.remote_tools


PLUGINS: list[Plugin] = []


def load_plugins(paths: Sequence[Path]) -> None:
    known = {plugin.path for plugin in PLUGINS}
    new = [path for path in dict.fromkeys(path.resolve() for path in paths) if path not in known]
    plugins = [Plugin(name, path, Package(path if path.is_dir() else path.parent)) for name, path in with_names(new)]
    for plugin in plugins:
        try:
            read_plugin(plugin)
        except (Exception, SystemExit) as error:
            raise UsageError(_problem(plugin, error)) from None
        plugin.files_at_import = dict(plugin.package.files)
    side_by_side = sum(plugin.path.is_dir() and bool(plugin.agents) for plugin in [*PLUGINS, *plugins]) > 1
    taken = Counter([*AGENTS, *(kind.name.lower() for plugin in plugins for kind in plugin.agents)])
    for plugin in plugins:
        _register(plugin, taken, side_by_side=side_by_side and plugin.path.is_dir())
        PLUGINS.append(plugin)


def check_unchanged() -> None:
    """In the menu, a plugin may be edited after it was loaded. Its old code must not be measured as the new."""
    for plugin in (plugin for plugin in PLUGINS if not plugin.is_a_submission):
        for path, digest in plugin.files_at_import.items():
            if path.endswith(".py") and digest_of(Path(path)) != digest:
                raise UsageError(t("{path} has changed since it was loaded. Start the playground again.", path=path))


def failing_agent(called: str, problem: str) -> type[Agent]:
    class Failing(Agent):
        name = called

        async def solve(self, ctx: RunContext, task: str) -> Answer:
            raise PlaygroundError(problem)

    return Failing


def with_names(paths: list[Path]) -> list[tuple[str, Path]]:
    """By the last part of the path, or by as many parts as tell them apart."""

    def name(path: Path, parts: int) -> str:
        return re.sub(r"[\s,，、@+]+", "_", "-".join(path.parts[-parts:]).removesuffix(".py").removesuffix(".zip"))

    def is_unique(path: Path, parts: int) -> bool:
        others = [*(plugin.name for plugin in PLUGINS), *(name(other, parts) for other in paths if other != path)]
        return name(path, parts).lower() not in map(str.lower, others)

    return [
        (next((name(path, parts) for parts in (1, 2, 3) if is_unique(path, parts)), f"{name(path, 1)}-{number}"), path)
        for number, path in enumerate(paths, 1)
    ]


def read_plugin(plugin: Plugin) -> None:
    path, package = plugin.path, plugin.package
    if not (path.is_dir() or (path.is_file() and path.suffix.lower() == ".py")):
        raise UsageError(t("it is neither a Python file nor a folder"))
    files = [file for file in sorted(path.glob("*.py")) if not _NOT_LOADED.fullmatch(file.stem)]
    modules = list(map(package.load, files if path.is_dir() else [path]))
    public = {id(value): value for module in modules for name, value in vars(module).items() if name[0] != "_"}
    own = [value for value in public.values() if package.owns(value) or isinstance(value, Tool)]

    kinds = [value for value in own if inspect.isclass(value) and issubclass(value, Agent)]
    plugin.agents = [kind for kind in kinds if _is_whole(kind) or not kind.__subclasses__()]
    names = [checked_name(kind.name).lower() for kind in plugin.agents if _is_whole(kind)]
    if len(set(names)) < len(plugin.agents):
        raise UsageError(t("an agent needs a name of its own, and a solve method"))

    tools = _declared(modules, "__tools__")
    if tools is None:  # in a single file, each function with a docstring is one
        tools = [one for one in own if _is_a_tool(one) or (path.is_file() and _is_documented_in(modules[0], one))]
    plugin.tools = list(map(_as_tool, tools))
    plugin.scorers = _declared(modules, "__scorers__") or []
    plugin.worlds = [value for value in own if inspect.isclass(value) and issubclass(value, World)]
    if not (plugin.agents or plugin.tools or plugin.scorers or plugin.worlds):
        raise UsageError(t("it has no Agent class, no tool and no scorer"))


def _is_whole(kind: type[Agent]) -> bool:
    return "name" in vars(kind) and not inspect.isabstract(kind)


def _is_a_tool(value: object) -> bool:
    if inspect.isclass(value) and issubclass(value, Tool):
        return not inspect.signature(value).parameters and not (inspect.isabstract(value) and value.__subclasses__())
    return isinstance(value, Tool)


def _is_documented_in(module: ModuleType, value: object) -> bool:
    return inspect.isfunction(value) and bool(value.__doc__) and value.__globals__ is vars(module)


def _as_tool(value: Callable[..., object]) -> Tool:
    made = value() if inspect.isclass(value) else value
    return made if isinstance(made, Tool) else FunctionTool(value, may_loop=True)


def _declared(modules: list[ModuleType], name: str) -> list[Callable[..., object]] | None:
    lists = [vars(module)[name] for module in modules if name in vars(module)]
    for listed in lists:
        if not isinstance(listed, list | tuple) or not all(callable(one) or isinstance(one, Tool) for one in listed):
            raise UsageError(t("{name} must be a list of functions, without quotes", name=name))
    return list(dict.fromkeys(one for listed in lists for one in listed)) if lists else None


def _register(plugin: Plugin, taken: Counter[str], *, side_by_side: bool) -> None:
    """Side by side, each folder's agents carry its name, and its tools are theirs alone."""
    plugin.stands_apart = side_by_side and bool(plugin.agents)
    if not plugin.stands_apart:
        plugin.shared_tools = list(map(get_tool_manager().register, plugin.tools))
        OWN_WORLDS.update({world.name: world for world in plugin.worlds})
    for kind in plugin.agents:
        name = kind.name.lower()
        if side_by_side or taken[name] > 1:
            kind.name = f"{plugin.name}/{name}"
            if name in BUILT_IN:
                status.warn(t("{name} is a built-in agent, so yours is called {own}.", name=name, own=kind.name))
            name = kind.name
        kind._project_tools = plugin.tools
        kind.brings_tools |= plugin.path.is_dir()
        AGENTS[name] = AgentEntry(name, kind, title=name, project=plugin.name)
    for scorer in plugin.scorers:
        name = getattr(scorer, "__name__", "scorer").lower()
        if not plugin.stands_apart and name not in (*SCORERS, *OWN_SCORERS):
            OWN_SCORERS[name] = scorer  # so one submission cannot decide how the others are marked
        OWN_SCORERS[f"{plugin.name.lower()}/{name}"] = scorer


def _problem(plugin: Plugin, error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in plugin.package.files]
    reason = describe(error) + (f", {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else "")
    return t(
        "Cannot load {path} ({reason}). `playground new DIR` writes a project that shows the form.",
        path=plugin.path,
        reason=reason,
    )
