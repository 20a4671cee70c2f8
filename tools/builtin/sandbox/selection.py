"""Which sandbox the settings name. Each is a module with ABOUT, `prepare`, `run` and `open_session`."""

from importlib import import_module
from types import ModuleType

from runtime.settings import Settings
from runtime.threads import in_thread


def _sandbox_of(settings: Settings) -> ModuleType:
    return import_module(f"tools.builtin.sandbox.{settings.sandbox}")


def described(settings: Settings) -> str:
    """For the model. A bubblewrap that cannot run stops the run here, before the model is asked."""
    if settings.sandbox == "bubblewrap":
        _sandbox_of(settings).prepare()
    return str(_sandbox_of(settings).ABOUT)


async def ready_sandbox(settings: Settings) -> ModuleType:
    await in_thread((sandbox := _sandbox_of(settings)).prepare)
    return sandbox
