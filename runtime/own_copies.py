"""Each run of an experiment has its own copy of a plugin's code, so that no run meets what another has left behind."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

copies = ContextVar[Mapping[int, Any] | None]("copies", default=None)  # by the id of the original


def own_copy(original: T) -> T:
    """Of an agent's class, a tool, a world or a scorer. Outside an experiment, that is the original."""
    copy: T = (copies.get() or {}).get(id(original), original)
    return copy
