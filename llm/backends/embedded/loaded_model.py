"""One model that is loaded: its server's process, and the ordinary client that talks to it."""

import importlib.util
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path

import psutil

from llm.backends.base import Transient
from llm.backends.embedded import disk_and_memory, gguf_model
from llm.backends.embedded.server_process import ServerProcess
from llm.hub import in_words
from runtime import status
from runtime.errors import ModelError, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings

GGUF_SERVER = Path(__file__).with_name("serve_gguf.py")


def require_runtime() -> None:
    if importlib.util.find_spec("xllamacpp") is None:
        raise UsageError(
            t(
                "The embedded model needs xllamacpp, which is not installed; it has no build for some computers. "
                "Run `playground setup` and choose Ollama or an online provider."
            )
        )


class LoadedModel:
    def __init__(self, settings: Settings, name: str, weights: Path, context_tokens: int) -> None:
        """Blocks until the model has loaded."""
        require_runtime()
        with suppress(OSError):  # a home that cannot be written to only makes each start cold
            (saved := settings.playground_home / "cache" / "prompts").mkdir(parents=True, exist_ok=True)
        memory = gguf_model.memory_needed(weights, context_tokens)
        options = {
            "chat_template": gguf_model.chat_template(weights),
            "context_tokens": context_tokens,
            "threads": psutil.cpu_count(logical=False) or 1,
            "saved_prompts": str(saved),
        }
        disk_and_memory.warn_if_memory_is_short(memory)
        label = t("Loading {model}, which needs up to {memory} of memory", model=name, memory=in_words(memory))
        with status.progress(label, None):
            self.process = ServerProcess(GGUF_SERVER, model=str(weights), **options)
            from llm.backends.embedded.saved_prompts import SavedPrompts  # they import openai, while the model loads
            from llm.backends.endpoint import Endpoint
            from llm.backends.remote import RemoteBackend

            try:
                self.process.wait()
            except ModelError as error:
                raise ModelError(f"{error} " + t("If it is damaged, delete {path}.", path=weights)) from None

        endpoint = Endpoint(f"{self.process.address}/v1", self.process.key)
        endpoint.headers["Connection"] = "close"  # after a stream the server may close it, under the next request
        self._client = RemoteBackend(endpoint, may_be_llama_cpp=True)
        self._saved_prompts = SavedPrompts(endpoint, saved, weights)

    async def template_shows_tools(self, name: str) -> bool:
        return bool(await self._client.template_shows_tools(name))

    async def stream(self, body: Json) -> AsyncGenerator[Json]:
        try:
            await self._saved_prompts.load_start_of(body)
            async with aclosing(self._client.stream(body, background=False)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except (Transient, ModelError):
            if self.process.has_ended(within_seconds=0.5):
                raise self.process.crash() from None
            raise
