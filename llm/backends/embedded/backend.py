"""Chooses, loads and keeps the embedded model."""

import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from llm.backends.base import Backend
from llm.backends.embedded import gguf_model, safetensors_model
from llm.backends.embedded.catalog import DEFAULT
from llm.backends.embedded.loaded_model import LoadedModel, require_runtime
from llm.backends.embedded.turns import Turns
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json
from runtime.settings import Settings
from runtime.threads import in_thread


class EmbeddedBackend(Backend):
    def __init__(self, settings: Settings, context_tokens: int) -> None:
        self._settings, self._context_tokens = settings, context_tokens
        self._loaded: dict[str, LoadedModel] = {}
        self._default = DEFAULT.name
        self._loading, self._turns = threading.Lock(), Turns()

    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        try:
            await self._load(model or self._default)
        except ModelError as error:
            former = [name for name in safetensors_model.FORMER_DEFAULTS if self._on_disk(name)]
            if model or not former:
                raise
            ctx.notice("{problem} Until then, {model} is used.", problem=str(error), model=former[0])
            self._default = former[0]
            await self._load(self._default)
        return model or self._default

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
        return self._on_disk(model or self._default) is not None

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
                weights = self._on_disk(name) or self._fetch(name)
                self._loaded[name] = LoadedModel(self._settings, name, weights, self._context_tokens)
            return self._loaded[name]

    def _on_disk(self, name: str) -> Path | None:
        return gguf_model.on_disk(self._settings, name) or safetensors_model.on_disk(self._settings, name)

    def _fetch(self, name: str) -> Path:
        require_runtime()
        file = gguf_model.download(self._settings, name, self._context_tokens)
        return file or safetensors_model.prepare(self._settings, name)
