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
from lab.scoring.grading import OWN_SCORERS, Judge
from lab.scoring.task import Task
from runtime.settings import get_settings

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
    documents = get_rag_store().documents(options.get("knowledge_base", "default")) if searches else []
    plugins = [(plugin.path, plugin.files_at_import) for plugin in plugins_of(entrant)]
    agent = entrant.row.agent.rpartition("/")[2]
    return digest((agent, options, chosen, files, documents, plugins, _code(*_RUNS_THE_AGENT)))


def what_is_asked(task: Task) -> str:
    world = (task.world, task.extra_tools, _code("lab/everyday")) if task.world else None
    return digest((task.messages, task.memories, world))


def plugins_of(entrant: Entrant) -> list[Plugin]:
    """Its own, and those whose tools it may use. An edit to one student's folder leaves the others alone."""
    return [plugin for plugin in PLUGINS if plugin is entrant.plugin or _may_use(entrant, plugin.shared_tools)]


def grading_of(task: Task, result: Result, judge: Judge) -> str:
    """Empty for a verdict that is never kept: one of the user's own scorer, or of a judge that failed."""
    if any(one.kind in OWN_SCORERS for one in (task, *task.turns)) or (task.has_a_judge and result.unscored):
        return ""
    by = (judge[0].provider.base_url, judge[1]) if task.has_a_judge else get_settings().sandbox
    return digest((task.model_dump(exclude={"id"}), by, _code("lab/scoring", "agent/answers")))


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
