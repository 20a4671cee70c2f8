"""Limits on a whole run. They hold for any agent, because they do not depend on the agent's code to keep them."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from agent.core.response import AgentResponse, Answer
from runtime.errors import PlaygroundError, RunStopped
from runtime.events import Event, Listener, ModelRequest, PhaseEnd, RunEnd, WireRequest
from runtime.i18n import t
from runtime.threads import apart


@dataclass(frozen=True)
class Budget:
    """None is no limit. All but `seconds` are checked before each request, so the last reply may go past them."""

    calls: int | None = None  # requests to the model, so a retry counts too
    tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None

    def __bool__(self) -> bool:
        return any(limit is not None for limit in vars(self).values())


class Meter:
    """Stands between a run and its listeners, and ends the run when the budget is used up."""

    def __init__(self, budget: Budget, so_far: AgentResponse, listeners: Sequence[Listener]) -> None:
        self._budget, self._so_far, self._listeners = budget, so_far, listeners
        self._used_up: Future[str] = Future()  # the name of the limit
        self._ended, self._lock = False, threading.RLock()

    def __call__(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, ModelRequest | WireRequest):
                for name, used in self._used().items():
                    if (limit := getattr(self._budget, name)) is not None and used >= limit:
                        self._use_up(name)
            if self._ended or (self._used_up.done() and not isinstance(event, PhaseEnd | RunEnd)):
                raise RunStopped
            self._ended = isinstance(event, RunEnd)
            for listener in self._listeners:
                listener(event)

    async def supervise(self, solve: Callable[[], Awaitable[Answer]]) -> Answer:
        """The agent works apart, so it is stopped even if it catches every error, or computes for ever."""
        work, used_up = asyncio.ensure_future(apart(solve)), asyncio.wrap_future(self._used_up)
        try:
            either: list[asyncio.Future[object]] = [work, used_up]  # type: ignore[list-item]
            if not (await asyncio.wait(either, timeout=self._budget.seconds, return_when="FIRST_COMPLETED"))[0]:
                self._use_up("seconds")
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        if not self._used_up.done():
            return work.result()
        name = self._used_up.result()
        limit = f"{getattr(self._budget, name):.10f}".rstrip("0").rstrip(".")
        raise PlaygroundError(
            t(
                "The run was stopped at its budget, --max-{name} {limit}. Raise it if the task needs more.",
                name=name,
                limit=limit,
            )
        )

    def _used(self) -> dict[str, float]:
        return {"calls": self._so_far.requests, "tokens": self._so_far.usage.total, "cost": self._so_far.cost or 0}

    def _use_up(self, name: str) -> None:
        with self._lock:
            if not self._used_up.done():
                self._used_up.set_result(name)
