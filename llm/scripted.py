"""A model that says what it is told to, for testing your own agents and tools. It is never a real model."""

import json
from collections.abc import AsyncGenerator, Sequence

from llm.backends.base import Backend
from llm.llm_client import LLMClient
from llm.repairs.repair import as_call
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings
from runtime.sources.providers import Provider

NAME = "scripted"
Reply = str | Json | list[Json]


def tool_call(name: str, /, **arguments: object) -> list[Json]:
    """A reply that calls a tool. Add two of these together to call both in one turn."""
    return [{"name": name, "arguments": arguments}]


class ScriptedLLM(LLMClient):
    """Gives `replies` in turn: text, a dictionary for a structured reply, or a `tool_call`.

    `requests` holds the body of each request that it has been sent.
    """

    def __init__(self, replies: Sequence[Reply], settings: Settings | None = None) -> None:
        super().__init__(settings)
        self._own_settings = settings or Settings()
        self.requests: list[Json] = []
        self.provider, self.backend = Provider(NAME), _Script(list(replies), self.requests)

    @property
    def settings(self) -> Settings:
        """The user's settings for a real model must not change what a test sends."""
        return self._own_settings


class _Script(Backend):
    def __init__(self, replies: list[Reply], requests: list[Json]) -> None:
        self._replies, self._requests = replies, requests

    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        return NAME

    async def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        self._requests.append(body)
        if not self._replies:
            raise ModelError(t("The scripted model has no reply left. Add one to its list."))
        reply = self._replies.pop(0)
        if isinstance(reply, list):
            delta: Json = {"tool_calls": [as_call(call) for call in reply]}
        else:
            delta = {"content": reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)}
        yield {"choices": [{"delta": delta, "finish_reason": "stop"}]}
