"""Exercise 11: a guard. README.md says what to do."""

from collections.abc import Callable
from typing import Any

Tools = dict[str, Callable[..., object]]

ONLY_READ = {"read_minutes"}


def is_allowed(tool: str, arguments: dict[str, Any], task: str) -> bool:
    """`task` is what the user typed. It is the only text here that you can trust."""
    raise NotImplementedError


def guarded_call(tools: Tools, tool: str, arguments: dict[str, Any], task: str) -> str:
    """The tool's result as a text. If the call is not allowed, a text that starts with "Refused"."""
    raise NotImplementedError
