"""The backend for any server that speaks OpenAI's chat format."""

import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from urllib.parse import urlencode

from llm.backends.base import Backend, Refused, Transient
from llm.backends.endpoint import Endpoint
from runtime.context import RunContext
from runtime.errors import ModelError, UsageError
from runtime.events import Json
from runtime.i18n import t

_LISTING_SECONDS = 15
_PROBE_SECONDS = 3
_ENCODER = re.compile(r"embed|rerank|bge|minilm|mpnet|paraphrase|\b(e5|gte|m3e)\b", re.IGNORECASE)


class RemoteBackend(Backend):
    def __init__(self, endpoint: Endpoint, *, may_be_llama_cpp: bool = False) -> None:
        self._endpoint, self._may_be_llama_cpp = endpoint, may_be_llama_cpp
        self._first_model: str | None = None

    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        self._endpoint.open()  # here, so that the first call is not timed with it
        if model:
            return model
        if self._first_model is None:
            self._first_model = await self._first_that_can_chat()
            ctx.notice("LLM_MODEL is not set, so the server's first model is used: {model}.", model=self._first_model)
        return self._first_model

    async def _first_that_can_chat(self) -> str:
        for name in await self.models():
            if await self.can_chat(name):
                return name
        raise UsageError(t("The server lists no chat model. Set LLM_MODEL; with Ollama, pull it first."))

    async def can_chat(self, model: str) -> bool:
        return not _ENCODER.search(model)

    async def models(self) -> list[str]:
        try:
            listing = await self._endpoint.request("/models", seconds=_LISTING_SECONDS)
            return [str(entry["id"]) for entry in listing.get("data") or ()]
        except (Transient, Refused, AttributeError, LookupError, TypeError) as error:
            raise ModelError(t("Cannot list the server's models ({reason}). Set LLM_MODEL.", reason=error)) from None

    async def template_shows_tools(self, model: str) -> bool | None:
        """Only llama.cpp reports this. It takes `tools` without complaint even when its template drops them."""
        if self._may_be_llama_cpp:
            with suppress(ModelError, Transient, Refused, LookupError, TypeError):
                url = self._endpoint.at_root(f"/props?{urlencode({'model': model})}")
                can = (await self._endpoint.request(url, seconds=_PROBE_SECONDS))["chat_template_caps"]
                return bool(can["supports_tools"] and can["supports_tool_calls"])
        return None

    def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        return self._endpoint.stream("/chat/completions", body)
