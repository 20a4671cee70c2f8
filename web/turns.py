"""Who goes when: the turns of one session run in order, and those of different sessions at once."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from runtime.errors import PlaygroundError
from runtime.i18n import t
from web.classroom.visitors import persons_id

MAX_TURNS = 128  # running or waiting
MAX_TURNS_OF_AN_ACCOUNT = 12
MAX_TURNS_OF_A_SESSION = 16

T = TypeVar("T")


class Busy(PlaygroundError):
    pass


class Stopping(PlaygroundError):
    def __init__(self) -> None:
        super().__init__(t("The server is stopping. Ask again once it is back."))


class Turns:
    """A queue is named after its session. Other work uses a name in brackets, which no session can have."""

    def __init__(self) -> None:
        self._queues: dict[asyncio.Task[Any], tuple[str, str]] = {}  # with its person and its queue
        self._stopping = False

    def start(self, queue: str, work: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        """Takes the next place in `queue`, or raises `Busy`. Cancelling the task gives the place up."""
        if self._stopping:
            raise Stopping
        place = persons_id(), queue
        ahead = [task for task, its in self._queues.items() if its == place]
        own = sum(whose == place[0] for whose, _ in self._queues.values())
        if place[0] and own >= MAX_TURNS_OF_AN_ACCOUNT:
            raise Busy(
                t("You have {limit} pieces of work in hand, the most. Try again soon.", limit=MAX_TURNS_OF_AN_ACCOUNT)
            )
        if len(self._queues) >= MAX_TURNS and own:  # so that nobody is shut out by the others
            raise Busy(t("The server has {limit} pieces of work in hand, its most. Try again soon.", limit=MAX_TURNS))
        if len(ahead) >= MAX_TURNS_OF_A_SESSION and not queue.startswith("("):
            raise Busy(t("This session has {limit} turns waiting, its most. Try again soon.", limit=len(ahead)))

        async def in_its_turn() -> T:
            if ahead:
                await asyncio.wait(ahead)
            return await work()

        self._queues[task := asyncio.create_task(in_its_turn())] = place
        task.add_done_callback(self._queues.pop)
        return task

    async def finish(self, queue: str, work: Callable[[], Awaitable[T]]) -> T:
        """For a change to what is stored, which goes on to its end even if the client leaves."""
        await asyncio.wait([task := self.start(queue, work)])
        return _result_of(task)

    async def while_connected(self, request: Request, queue: str, work: Callable[[], Awaitable[T]]) -> T:
        task, leaving = self.start(queue, work), asyncio.create_task(_disconnection(request))
        try:
            done, _ = await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
            leaving.cancel()
        if task not in done:
            raise ClientDisconnect
        return _result_of(task)

    async def stop(self) -> None:
        self._stopping = True
        for task in self._queues:
            task.cancel()
        await asyncio.gather(*self._queues, return_exceptions=True)


def _result_of(task: asyncio.Task[T]) -> T:
    if task.cancelled():
        raise Stopping
    return task.result()


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _of_the_app(request: Request) -> Turns:
    turns: Turns = request.app.state.turns
    return turns


SharedTurns = Annotated[Turns, Depends(_of_the_app)]
