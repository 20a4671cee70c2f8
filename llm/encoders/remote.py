"""An embedder behind `/embeddings`, and a reranker behind `/rerank`."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic import SecretStr

from llm.backends.base import Refused, Transient
from llm.backends.endpoint import Endpoint
from llm.calling import model_call
from llm.encoders import Embedder, Reranker, TextRefused, Vector, prefix_for, unit
from llm.tokens import estimate
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings
from runtime.threads import in_background, stop_if_abandoned

DEFAULT_EMBEDDER = "BAAI/bge-large-zh-v1.5"
DEFAULT_RERANKER = "BAAI/bge-reranker-v2-m3"
DEFAULT_WINDOW = 512
FIRST_BATCH = 32
REQUEST_SECONDS = 60
_SHORTEST_TEXT = 32  # characters; a refusal of anything shorter is not about its length
_ABOUT_LENGTH = re.compile(r"HTTP 413|token|length|too (long|large)", re.IGNORECASE)

T = TypeVar("T")


class _Service:
    """Sends texts in batches, and halves whatever is refused: first the batch, then a text that is too long."""

    def __init__(self, base_url: str, route: str, key: SecretStr | None, prefix: str, retries: int) -> None:
        self._endpoint = Endpoint(base_url.removesuffix(route), key.get_secret_value() if key else None, prefix)
        self._route, self._prefix, self._retries = route, prefix, retries
        self._batch = FIRST_BATCH

    def each(
        self, texts: Sequence[str], send: Callable[[Sequence[str]], list[T]], join: Callable[[T, T], T]
    ) -> Iterator[T]:
        done, size = 0, self._batch
        while batch := texts[done : done + size]:
            stop_if_abandoned()
            try:
                results = send(batch)
            except Refused as refusal:
                if len(batch) > 1:
                    size = len(batch) // 2
                    if not _ABOUT_LENGTH.search(str(refusal)):
                        self._batch = size  # the server's limit, rather than one long text
                    continue
                results = [self._in_halves(batch[0], refusal, send, join)]
            except (LookupError, TypeError, ValueError):
                raise self._failed(t("its reply was not in the expected form")) from None
            yield from results
            done += len(batch)

    def _in_halves(
        self, text: str, refusal: Refused, send: Callable[[Sequence[str]], list[T]], join: Callable[[T, T], T]
    ) -> T:
        if len(text) < _SHORTEST_TEXT or not _ABOUT_LENGTH.search(str(refusal)):
            raise TextRefused(self._failed(str(refusal)))
        return join(*self.each([text[: len(text) // 2], text[len(text) // 2 :]], send, join))

    def post(self, body: Json) -> Any:
        return in_background(self._post(body)).result()

    async def _post(self, body: Json) -> Any:
        attempt = 0
        while True:
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    return await self._endpoint.request(self._route, body)
            except TimeoutError:
                raise self._failed(t("no answer within {seconds} s", seconds=REQUEST_SECONDS)) from None
            except Transient as failure:
                wait = max(failure.retry_after or 0, model_call.FIRST_WAIT_SECONDS * 2**attempt)
                if attempt == self._retries or wait > REQUEST_SECONDS:
                    raise self._failed(str(failure)) from None
                await asyncio.sleep(wait)
                attempt += 1

    def _failed(self, reason: str) -> ModelError:
        return ModelError(
            t(
                "The {route} request failed ({reason}). Check the {prefix}_ settings, or try again.",
                route=self._route,
                reason=reason,
                prefix=self._prefix,
            )
        )


def _in_order(entries: list[Json], field: str, count: int) -> list[Any]:
    """Servers may sort their results, so each is placed by its `index`."""
    by_index = {entry.get("index", position): entry[field] for position, entry in enumerate(map(dict, entries))}
    values = [by_index[index] for index in range(count)]
    if not np.isfinite(np.asarray(values, dtype=np.float32)).all():
        raise ValueError(field)
    return values


class RemoteEmbedder(Embedder):
    def __init__(self, settings: Settings, base_url: str) -> None:
        self._model = settings.embedding_model or DEFAULT_EMBEDDER
        self._limit = settings.embedding_max_tokens or DEFAULT_WINDOW
        self._service = _Service(base_url, "/embeddings", settings.embedding_api_key, "EMBEDDING", retries=4)

    @property
    def identity(self) -> str:
        return f"remote:{self._model}"

    @property
    def window(self) -> int:
        return self._limit - 8  # room for the model's own markers

    def count(self, text: str) -> int:
        return estimate(text)  # its tokenizer is not at hand, so this errs on the safe side

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Iterator[Vector]:
        prefix = prefix_for(self._model, as_query=as_query)

        def send(batch: Sequence[str]) -> list[Vector]:
            inputs = [prefix + (text.strip() or ".") for text in batch]  # an empty input is refused
            reply = self._service.post({"model": self._model, "input": inputs, "encoding_format": "float"})
            return [unit(vector) for vector in _in_order(reply["data"], "embedding", len(batch))]

        return self._service.each(texts, send, lambda first, second: unit(first + second))


class RemoteReranker(Reranker):
    def __init__(self, settings: Settings, base_url: str) -> None:
        self._model = settings.rag_rerank_model or DEFAULT_RERANKER
        self._service = _Service(base_url, "/rerank", settings.rag_rerank_api_key, "RAG_RERANK", retries=1)

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        def send(batch: Sequence[str]) -> list[float]:
            body = {"model": self._model, "query": query, "documents": list(batch), "top_n": len(batch)}
            return [
                float(score) for score in _in_order(self._service.post(body)["results"], "relevance_score", len(batch))
            ]

        return list(self._service.each(passages, send, max))
