"""Ways to run work beside the caller's. The threads are daemons, so work that hangs never holds up an exit."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_SECONDS_TO_END = 1  # for work that has been cancelled, before it is forced

_this_thread = threading.local()
_starting = threading.Lock()
_background: list[asyncio.AbstractEventLoop] = []  # empty until it is first needed


class Abandoned(BaseException):
    """Nobody is waiting for this thread's work any more."""


def stop_if_abandoned() -> None:
    """Long work under `in_thread` calls this now and then, since a thread cannot be stopped from outside."""
    if (abandoned := getattr(_this_thread, "abandoned", None)) and abandoned.is_set():
        raise Abandoned


def pause(seconds: float) -> None:
    """A sleep that ends early if the work is abandoned."""
    getattr(_this_thread, "abandoned", threading.Event()).wait(seconds)
    stop_if_abandoned()


async def in_thread(work: Callable[[], T], *, end_if_abandoned: bool = False) -> T:
    """Run blocking `work` in a thread of its own. If the caller is cancelled, the result is dropped.

    `end_if_abandoned` is for a learner's code, which may loop for ever and slow all that comes after it.
    """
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

    (thread := threading.Thread(target=copy_context().run, args=(run,), daemon=True)).start()
    try:
        return await asyncio.wrap_future(future)
    finally:
        abandoned.set()
        if end_if_abandoned and not future.done():
            threading.Thread(target=_end, args=(thread,), daemon=True).start()


async def apart(work: Callable[[], Awaitable[T]]) -> T:
    """Run `work` on a loop and a thread of its own, so that it can be cancelled even if it never awaits anything."""
    loops: list[asyncio.AbstractEventLoop] = []  # made in the new thread; on Windows, one made here would take Ctrl-C
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    async def main() -> T:
        loops.append(asyncio.get_running_loop())
        return await work()

    def cancel_all() -> None:
        for task in asyncio.all_tasks():
            task.cancel()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(main()))
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:  # such as SystemExit, which may not be raised into the caller's loop
            outcome.set_exception(RuntimeError(repr(error)).with_traceback(error.__traceback__))

    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        with suppress(IndexError, RuntimeError):  # the loop has not begun yet, or has just closed
            loops[0].call_soon_threadsafe(cancel_all)
        await in_thread(lambda: _end(thread))
        raise


async def within(seconds: float | None, work: Callable[[], T]) -> T:
    """Run a learner's blocking `work`. If it takes longer than `seconds`, end it and raise `TimeoutError`."""
    async with asyncio.timeout(seconds):
        return await in_thread(work, end_if_abandoned=True)


def _end(thread: threading.Thread) -> None:
    """Python has no way to stop a thread, but its C interface can raise an exception inside one."""
    import ctypes

    thread.join(_SECONDS_TO_END)
    for _ in range(10):  # a bare `except` may swallow some
        if thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned))
            thread.join(0.3)  # long enough to clean up, which a second one would break off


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


def loop_is_running() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work` from ordinary code, also inside a notebook, whose own loop is already running."""
    return in_background(work).result() if loop_is_running() else asyncio.run(work)
