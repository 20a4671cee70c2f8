"""Ollama, whose own routes tell what its OpenAI ones do not: which models can chat, and how long their context is."""

from contextlib import suppress
from urllib.parse import urlsplit

from llm.backends.base import Refused, Transient
from llm.backends.endpoint import Endpoint
from llm.backends.remote import RemoteBackend
from runtime.errors import ModelError
from runtime.events import Json

_ASKING_SECONDS = 10
_LOADING_SECONDS = 300


class OllamaBackend(RemoteBackend):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._contexts: dict[str, int | None] = {}

    async def can_chat(self, model: str) -> bool:
        abilities = (await self._ask("/api/show", {"model": model})).get("capabilities")
        return "completion" in abilities if isinstance(abilities, list) else await super().can_chat(model)

    async def context_tokens(self, model: str) -> int | None:
        if not self._contexts.get(model):  # after a failure it is asked again, since Ollama may be up by then
            with suppress(AttributeError, LookupError, TypeError, ValueError):  # it is not Ollama after all
                self._contexts[model] = await self._context_if_loaded(model) or await self._context_once_loaded(model)
        return self._contexts.get(model)

    async def _context_once_loaded(self, model: str) -> int | None:
        """Ollama chooses the length by the video memory when it loads a model. In its cloud, it is the model's most."""
        if not (about := await self._ask("/api/show", {"model": model})):
            return None
        is_hosted = urlsplit(self._endpoint.base_url).hostname == "ollama.com"
        if is_hosted or about.get("remote_host") or model.endswith((":cloud", "-cloud")):
            return next((int(n) for name, n in about["model_info"].items() if name.endswith(".context_length")), None)
        await self._ask(
            "/api/generate", {"model": model, "stream": False}, _LOADING_SECONDS
        )  # no prompt: it only loads
        return await self._context_if_loaded(model)

    async def _context_if_loaded(self, model: str) -> int | None:
        loaded = (await self._ask("/api/ps")).get("models") or ()
        names = (model.lower(), f"{model.lower()}:latest")
        return next((int(one.get("context_length", 0)) for one in loaded if one["name"].lower() in names), None)

    async def _ask(self, path: str, body: Json | None = None, seconds: float = _ASKING_SECONDS) -> Json:
        """Empty if that fails. The chat request that follows will say what is wrong."""
        with suppress(ModelError, Transient, Refused, TypeError, ValueError):
            return dict(await self._endpoint.request(self._endpoint.at_root(path), body, seconds=seconds))
        return {}
