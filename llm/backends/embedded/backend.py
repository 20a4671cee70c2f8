"""Chooses, loads and keeps the embedded model."""

import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from llm.backends.base import Backend
from llm.backends.embedded import gguf_model
from llm.backends.embedded.catalog import DEFAULT
from llm.backends.embedded.loaded_model import LoadedModel, require_runtime
from llm.backends.embedded.turns import Turns
from runtime.context import RunContext
from runtime.events import Json
from runtime.settings import Settings
from runtime.threads import in_thread


class EmbeddedBackend(Backend):
    def __init__(self, settings: Settings, context_tokens: int) -> None:
        self._settings, self._context_tokens = settings, context_tokens
        self._loaded: dict[str, LoadedModel] = {}
        self._loading, self._turns = threading.Lock(), Turns()

    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        await self._load(model or DEFAULT.name)
        return model or DEFAULT.name

    async def template_shows_tools(self, model: str) -> bool:
        return await (await self._load(model)).template_shows_tools(model)

    async def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        model = await self._load(body["model"])

        async def whole_reply() -> list[Json]:
            return [chunk async for chunk in model.stream(body)]

        if background:  # it may be stopped and started again, so nothing is passed on before the end
            for chunk in await self._turns.when_idle(whole_reply):
                yield chunk
        else:
            async with self._turns.take(), aclosing(model.stream(body)) as chunks:
                async for chunk in chunks:
                    yield chunk

    def is_on_this_computer(self, model: str | None) -> bool:
        return gguf_model.on_disk(self._settings, model or DEFAULT.name) is not None

    def close(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].process.stop()

    async def _load(self, name: str) -> LoadedModel:
        return self._running(name) or await in_thread(lambda: self._load_blocking(name))

    def _running(self, name: str) -> LoadedModel | None:
        model = self._loaded.get(name)
        return None if model is None or model.process.has_ended() else model

    def _load_blocking(self, name: str) -> LoadedModel:
        with self._loading:
            if not self._running(name):
                weights = gguf_model.on_disk(self._settings, name) or self._fetch(name)
                self._loaded[name] = LoadedModel(self._settings, name, weights, self._context_tokens)
            return self._loaded[name]

    def _fetch(self, name: str) -> Path:
        require_runtime()
        return gguf_model.download(self._settings, name, self._context_tokens)
