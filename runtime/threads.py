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


async def apart(work: Callable[[], Awaitable[T]]) -> T:
    """Run `work` on a loop and a thread of its own, so that it can be cancelled even if it never awaits anything."""
    loop = asyncio.new_event_loop()
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    async def main() -> T:
        return await work()

    def run() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                result = runner.run(main())
            outcome.set_result(result)
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:  # such as SystemExit, which may not be raised into the caller's loop
            outcome.set_exception(RuntimeError(repr(error)).with_traceback(error.__traceback__))

    thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
    thread.start()
    try:
        return await asyncio.wrap_future(outcome)
    except asyncio.CancelledError:
        with suppress(RuntimeError):  # the loop has just closed
            loop.call_soon_threadsafe(lambda: [task.cancel() for task in asyncio.all_tasks(loop)])
        await in_thread(lambda: _end(thread))
        raise


def within(seconds: float, work: Callable[[], T]) -> T:
    """Run blocking `work`. If it takes longer than `seconds`, end it and raise `TimeoutError`."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    (thread := threading.Thread(target=copy_context().run, args=(run,), daemon=True)).start()
    try:
        return outcome.result(seconds)
    finally:
        _end(thread)


def _end(thread: threading.Thread) -> None:
    """Python has no way to stop a thread, but its C interface can raise an exception inside one."""
    import ctypes

    thread.join(_SECONDS_TO_END)
    for _ in range(20):  # a bare `except` may swallow some
        if thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned))
            thread.join(0.02)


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
