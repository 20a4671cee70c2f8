"""Ways to run work beside the caller's. The threads are daemons, so work that hangs never holds up an exit."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")


_this_thread = threading.local()
_starting = threading.Lock()
_background: list[asyncio.AbstractEventLoop] = []  # empty until it is first needed


class Abandoned(BaseException):
    """Nobody is waiting for this thread's work any more."""


def stop_if_abandoned() -> None:
    """Long work under `in_thread` calls this now and then, since a thread cannot be stopped from outside."""
    if (abandoned := getattr(_this_thread, "abandoned", None)) and abandoned.is_set():
        raise Abandoned


async def in_thread(work: Callable[[], T]) -> T:
    """Run blocking `work` in a thread of its own. If the caller is cancelled, the result is dropped."""
    abandoned = threading.Event()
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        _this_thread.abandoned = abandoned
        try:
            future.set_result(work())
        except (SystemExit, StopIteration) as error:  # neither may be raised into an event loop
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    try:
        return await asyncio.wrap_future(future)
    finally:
        abandoned.set()


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but when one raises, the others are cancelled."""
    running = [asyncio.ensure_future(one) for one in work]
    try:
        return await asyncio.gather(*running)
    finally:
        for task in running:
            task.cancel()


def in_background(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run `work` on a loop that lives as long as the process, for what must outlast one run."""
    return asyncio.run_coroutine_threadsafe(work, _background_loop())


def is_background(loop: asyncio.AbstractEventLoop) -> bool:
    return loop in _background


def _background_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        if not _background:
            _background.append(asyncio.new_event_loop())
            threading.Thread(target=_background[0].run_forever, name="background", daemon=True).start()
    return _background[0]


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work` from ordinary code, also inside a notebook, whose own loop is already running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return in_background(work).result()
    return asyncio.run(work)
