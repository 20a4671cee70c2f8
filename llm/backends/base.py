"""What the client needs from whatever produces replies, and the three ways an attempt can go wrong."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator

from runtime.context import RunContext
from runtime.events import Json


class Backend(ABC):
    @abstractmethod
    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        """Get ready to serve `model`, or the default one, and return its name. No deadline applies to this."""

    @abstractmethod
    def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        """Send one chat request, and yield the reply as OpenAI-style chunks."""

    async def template_shows_tools(self, model: str) -> bool | None:
        """Whether the prompt will have the tools and the model's earlier calls. None if the server does not say."""
        return None

    async def context_tokens(self, model: str) -> int | None:
        """None if the server does not say."""
        return None

    def is_on_this_computer(self, model: str | None) -> bool:
        """Whether the model can be loaded with no download, so that a request costs nothing but time."""
        return False

    def close(self) -> None:  # noqa: B027  (most have nothing to free)
        """Free what it holds."""


class Transient(Exception):
    """The same request may work if it is sent again."""


class Throttled(Transient):
    """The server works, but wants fewer requests for a while."""

    def __init__(self, reason: str, retry_after: float | None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(Exception):
    """The server will not take this request, but may take a changed one."""


class Unusable(Exception):
    """The model replied, but not in a way that can be used. `correction` tells it what to do instead."""

    def __init__(self, reason: str, correction: str) -> None:
        super().__init__(reason)
        self.correction = correction
