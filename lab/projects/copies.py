"""Loading the plugins once more for one run, so that what they keep in their modules starts afresh."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lab.projects.plugins import MAX_LOADING_SECONDS, PLUGINS, Plugin, read_plugin
from runtime.errors import located
from runtime.events import Json
from runtime.i18n import t
from runtime.own_copies import copies
from runtime.threads import within
from tools.world import as_state


@asynccontextmanager
async def fresh_plugins(own: Plugin | None) -> AsyncIterator[list[Plugin]]:
    """Inside this, `own_copy` gives the new agents, tools, worlds and scorers. `own` is the agent's plugin."""
    originals = [one for one in PLUGINS if (one is own or not one.stands_apart) and not one.is_a_submission]
    fresh = [Plugin(one.name, one.path, one.package.another()) for one in originals]
    paired: dict[int, object] = {}
    token = copies.set(paired)
    try:
        for original, copy in zip(originals, fresh, strict=True):
            await _load(original, copy)
            paired |= zip(map(id, _parts(original)), _parts(copy), strict=False)
        yield fresh
    finally:
        copies.reset(token)
        for copy in fresh:
            copy.package.unload()


async def _load(original: Plugin, copy: Plugin) -> None:
    try:
        await within(MAX_LOADING_SECONDS, lambda: read_plugin(copy))
    except Exception as error:
        copy.problem = t(
            "Each run loads {path} anew, and that failed ({reason}).", path=copy.path, reason=located(error)
        )
    for kind, new in zip(original.agents, copy.agents, strict=False):
        new.name, new.brings_tools, new._project_tools = kind.name, kind.brings_tools, copy.tools


def _parts(plugin: Plugin) -> list[object]:
    return [*plugin.agents, *plugin.tools, *plugin.worlds, *plugin.scorers]


def state_of(plugins: list[Plugin]) -> Json:
    """With no world, the state is the plain data that the modules hold."""
    values = (item for plugin in plugins for module in plugin.package.modules() for item in vars(module).items())
    is_data = (dict, list, set, int, float, str)
    return as_state({name: value for name, value in values if name[0] != "_" and isinstance(value, is_data)})
