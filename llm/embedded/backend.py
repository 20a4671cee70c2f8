"""Chooses, loads and keeps the embedded model."""

import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing

from llm.backend import Backend
from llm.embedded.preparation import FALLBACK_MODEL, PREFERRED_MODEL, prepare, quantised_folder, require_runtime
from llm.embedded.process import Worker
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings
from runtime.threads import in_thread


class EmbeddedBackend(Backend):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._serving: dict[str, Worker] = {}
        self._default: str | None = None
        self._loading = threading.Lock()

    async def prepare(self, ctx: RunContext, model: str | None) -> str:
        require_runtime()
        if name := model or self._default:
            await self._load(name)
            return name
        # Once only the fallback is prepared, starts do not wait for the hub again; `setup` tries it anew.
        settled = self._is_prepared(FALLBACK_MODEL) and not self._is_prepared(PREFERRED_MODEL)
        self._default = await self.load_default(ctx, try_preferred=not settled)
        return self._default

    async def load_default(self, ctx: RunContext, *, try_preferred: bool) -> str:
        if try_preferred:
            try:
                await self._load(PREFERRED_MODEL)
            except ModelError:
                pass
            else:
                return PREFERRED_MODEL
        ctx.notice(
            "{preferred} could not be fetched or loaded, so {fallback} is used. It speaks English only.",
            preferred=PREFERRED_MODEL,
            fallback=FALLBACK_MODEL,
        )
        await self._load(FALLBACK_MODEL)
        return FALLBACK_MODEL

    def gains_by_reading_ahead(self, model: str | None) -> bool:
        return any(map(self._is_prepared, [model] if model else [PREFERRED_MODEL, FALLBACK_MODEL]))

    def close(self) -> None:
        while self._serving:
            self._serving.popitem()[1].stop()

    def _is_prepared(self, name: str) -> bool:
        return quantised_folder(self._settings, name).is_dir()

    def _is_fit(self, name: str) -> bool:
        return (worker := self._serving.get(name)) is not None and not (worker.ended or worker.is_bloated)

    async def _load(self, name: str) -> None:
        if not self._is_fit(name):
            await in_thread(lambda: self._load_blocking(name))

    def _load_blocking(self, name: str) -> None:
        with self._loading:
            if self._is_fit(name):
                return
            if name in self._serving:
                self._serving[name].retire()
            folder = prepare(self._settings, name)
            worker = Worker("serve", folder)
            try:
                worker.wait()
            except ModelError as error:
                hint = t("If its files are damaged, delete {folder}.", folder=folder)
                raise ModelError(f"{error} {hint}") from None
            self._serving[name] = worker

    async def stream(self, body: Json, *, background: bool) -> AsyncGenerator[Json]:
        await self._load(body["model"])  # a second attempt may find its worker retired
        async with aclosing(self._serving[body["model"]].stream(body, background=background)) as chunks:
            async for chunk in chunks:
                yield chunk
