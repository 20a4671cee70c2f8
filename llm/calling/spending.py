"""Limits on what many runs spend together: those of one command, or all of one person's. Every request passes here."""

import asyncio
import math
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from runtime.errors import OverBudget
from runtime.i18n import t
from runtime.settings import Settings

_LOOK_AGAIN_SECONDS = 0.02


@dataclass(frozen=True)
class Amount:
    tokens: float = 0
    cost: float = 0

    @property
    def buys_nothing(self) -> bool:
        return min(self.tokens, self.cost) <= 0


class Purse:
    """A call's price is known only afterwards. So near the limit calls go one at a time, and only one can pass it."""

    at_once = 1000  # calls

    def __init__(self, most: Amount) -> None:
        self._most, self._spent = most, Amount()
        self._lock, self._under_way, self._largest = threading.Lock(), 0, Amount()

    def left(self) -> Amount:
        """Infinite where there is no limit."""
        return Amount(self._most.tokens - self._spent.tokens, self._most.cost - self._spent.cost)

    def add(self, spent: Amount) -> None:
        self._spent = Amount(self._spent.tokens + spent.tokens, self._spent.cost + spent.cost)

    def allows(self, model: str) -> bool:
        return True

    def used_up(self) -> OverBudget:
        return OverBudget(t("The limit for the whole command is reached. Raise --total-cost or --total-tokens."))

    def require_some(self) -> Amount:
        if (left := self.left()).buys_nothing:
            raise self.used_up()
        return left

    @property
    def is_limited(self) -> bool:
        return self.left() != Amount(math.inf, math.inf)

    @property
    def _is_full(self) -> bool:
        return self._under_way >= self.at_once

    def _enter(self, resources: ExitStack) -> bool:
        with self._lock:
            left, ahead, largest = self.require_some(), self._under_way, self._largest
            is_unlimited = min(left.tokens, left.cost) == math.inf
            has_room = largest.tokens and left.tokens > ahead * largest.tokens and left.cost > ahead * largest.cost
            if self._is_full or (ahead and not (is_unlimited or has_room)):
                return False
            self._under_way += 1
        resources.callback(self._leave)
        return True

    def _leave(self) -> None:
        with self._lock:
            self._under_way -= 1

    def _pay(self, spent: Amount) -> None:
        with self._lock:
            self.add(spent)
            self._largest = Amount(max(self._largest.tokens, spent.tokens), max(self._largest.cost, spent.cost))


purse = ContextVar[Purse | None]("purse", default=None)


@contextmanager
def paid_from(one: Purse | None) -> Iterator[None]:
    token = purse.set(one)
    try:
        yield
    finally:
        purse.reset(token)


def nothing_is_left() -> bool:
    return (paid := purse.get()) is not None and paid.left().buys_nothing


@asynccontextmanager
async def paying() -> AsyncIterator[Callable[[Amount], None] | None]:
    """Around one request. It gives the function that takes its price, if anybody is counting."""
    if not (paid := purse.get()):
        yield None
        return
    with ExitStack() as resources:
        # The calls are on different loops, so no loop's lock will do.
        while paid._is_full or not paid._enter(resources):
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
        yield paid._pay


def prices_in(settings: Settings) -> dict[str, float] | None:
    """For a million tokens. None unless the prices of both input and output are set."""
    read, written, cached = settings.llm_price_input, settings.llm_price_output, settings.llm_price_cached
    if read is None or written is None:
        return None
    return {"input": read, "output": written, "cached": read if cached is None else cached}


def cost_of(prices: dict[str, float] | None, read: int, written: int, cached: int) -> float | None:
    if prices is None:
        return None
    total = max(0, read - cached) * prices["input"] + cached * prices["cached"] + written * prices["output"]
    return round(total / 1_000_000, 10)
