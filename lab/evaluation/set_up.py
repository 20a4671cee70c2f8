"""All that a result depends on. When any of it has changed, a saved result is stale."""

import hashlib
import re
from functools import cache
from pathlib import Path

from pydantic import SecretStr

from agent.registry import BASELINE
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant
from lab.projects.importing import OUR_ROOT, digest_of
from lab.projects.plugins import PLUGINS, Plugin
from lab.scoring.grading import OWN_SCORERS, OwnScorer, sees_the_run
from lab.scoring.helper import Helper
from lab.scoring.task import Task
from rag.sharing import reading
from runtime.settings import get_settings
from tools.world import OWN_WORLDS

_RUNS_THE_AGENT = ("agent", "llm", "tools", "memory", "rag", "database", "runtime", "mcp_server")
_CHANGES_NO_ANSWER = re.compile(r"playground_|line_|hf_|tiktoken_|llm_price_")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def set_up_of(entrant: Entrant) -> str:
    from rag.rag_store import get_rag_store

    settings, options = entrant.llm.settings, entrant.options
    chosen = {
        name: value for name, value in settings if not (_CHANGES_NO_ANSWER.match(name) or isinstance(value, SecretStr))
    }
    named = [path for path in (settings.mcp_config, settings.sql_database) if path]
    named += sorted(settings.skills_dir.rglob("*.*")) if settings.skills_dir else []
    named += [Path(options["model"])] if entrant.is_embedded else []  # it may be a file
    prompts = [path for package in _RUNS_THE_AGENT for path in sorted((OUR_ROOT / package).rglob("prompts/**/*.*"))]
    files = [digest_of(path) for path in [*named, *prompts] if path.suffix != ".pyc"]
    searches = _may_use(entrant, ["rag_query"])
    with reading(kb := options.get("knowledge_base", "default")):
        documents = get_rag_store().documents(kb) if searches else []
    plugins = [(plugin.path, plugin.files_at_import) for plugin in plugins_of(entrant)]
    agent = entrant.row.agent.rpartition("/")[2]
    return digest((agent, options, chosen, files, documents, plugins, _code(*_RUNS_THE_AGENT)))


def what_is_asked(task: Task, player: Helper) -> str:
    world = (task.world, task.extra_tools, _code("lab/everyday"), _files_of(task)) if task.world else None
    played = (task.customer, player.llm.provider.base_url, player.model) if task.is_simulated else None
    return digest((task.messages, task.memories, world, played, task.approves, "approves" in task.model_fields_set))


def plugins_of(entrant: Entrant) -> list[Plugin]:
    """Its own, and those whose tools it may use. An edit to one student's folder leaves the others alone."""
    return [plugin for plugin in PLUGINS if plugin is entrant.plugin or _may_use(entrant, plugin.shared_tools)]


def is_graded_live(task: Task) -> bool:
    """Its verdict may rest on a state, which is gone after the run. So a new verdict needs a new run."""
    acting = [plugin for plugin in PLUGINS if plugin.tools or plugin.agents or plugin.worlds]
    return task.state is not None or any(
        sees_the_run(scorer) or any(scorer in plugin.scorers for plugin in acting) for scorer in _scorers_of(task)
    )


def grading_of(task: Task, result: Result, judge: Helper) -> str:
    """Empty for a verdict that is not kept: that of a failed judge, or of an own scorer that can be asked again."""
    if (_scorers_of(task) and not is_graded_live(task)) or (task.has_a_judge and result.unscored):
        return ""
    by = (judge.llm.provider.base_url, judge.model) if task.has_a_judge else get_settings().sandbox
    return digest((task.model_dump(exclude={"id"}), by, _files_of(task), _code("lab/scoring", "agent/answers")))


def _scorers_of(task: Task) -> list[OwnScorer]:
    return [OWN_SCORERS[one.kind] for one in (task, *task.turns) if one.kind in OWN_SCORERS]


def _files_of(task: Task) -> list[dict[str, str]]:
    """Those of the plugins that its world and its scorers come from."""
    used = [OWN_WORLDS.get(task.world or ""), *_scorers_of(task)]
    return [one.files_at_import for one in PLUGINS if any(part in used for part in (*one.worlds, *one.scorers))]


def _may_use(entrant: Entrant, tools: list[str]) -> bool:
    offered = entrant.options.get("tool_names")
    return entrant.row.agent != BASELINE and any(offered is None or name in offered for name in tools)


@cache
def _code(*packages: str) -> str:
    """Taken once, since the code that runs is the code that was imported."""
    files = (
        path
        for package in packages
        for ending in ("py", "md", "toml")
        for path in (OUR_ROOT / package).rglob(f"*.{ending}")
    )
    return digest([digest_of(path) for path in sorted(files) if "docs" not in path.relative_to(OUR_ROOT).parts])
