"""A learner's own paradigms and tools, from one Python file. It is their code, and runs with their rights."""

import importlib.util
import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType

from agent.core.agent import Agent
from agent.registry import AGENTS, AgentEntry
from runtime.errors import UsageError, describe
from runtime.i18n import t
from runtime.text.names import checked_name
from tools.tool import Tool
from tools.tool_manager import get_tool_manager

LOADED: dict[Path, None] = {}  # the files, in order


def load_plugin(path: Path) -> None:
    """Registers each `Agent` and `Tool` class of the file, and each public function that has a docstring."""
    module, found = _imported(path), 0
    for name, value in vars(module).items():
        if name.startswith("_") or not (
            isinstance(value, Tool) or getattr(value, "__module__", None) == module.__name__
        ):
            continue
        try:
            found += _register(value)
        except (TypeError, AttributeError) as error:
            raise _broken(path, f"{name}: {describe(error)}") from None
    LOADED[path.resolve()] = None
    if not found:
        raise UsageError(t("{path} has no Agent class, Tool class or function with a docstring.", path=path))


def _register(value: object) -> bool:
    if inspect.isclass(value) and issubclass(value, Agent):
        name = checked_name(value.name).lower() if "name" in vars(value) else None
        if name is None or inspect.isabstract(value):
            raise TypeError(t("an agent needs a name of its own, and a solve method"))
        if name in AGENTS and AGENTS[name].load().__module__ != value.__module__:
            raise TypeError(t("the name {name} is taken", name=name))
        AGENTS[name] = AgentEntry(name, value, title=name)
    elif inspect.isclass(value) and issubclass(value, Tool) and not inspect.signature(value).parameters:
        get_tool_manager().register(value())
    elif isinstance(value, Tool) or (inspect.isfunction(value) and value.__doc__):
        get_tool_manager().register(value)
    else:
        return False
    return True


def _imported(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"plugin_{path.stem}", path.resolve())
    if not path.is_file() or spec is None or spec.loader is None:
        raise UsageError(t("{path} is not a Python file. Check the path.", path=path))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == spec.origin]
        raise _broken(path, describe(error) + (f", line {lines[-1]}" if lines else "")) from None
    return module


def _broken(path: Path, reason: str) -> UsageError:
    return UsageError(
        t("Cannot load {path} ({reason}). The files in examples/ show the form.", path=path, reason=reason)
    )
