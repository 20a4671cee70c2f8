"""An embedder behind `/embeddings`, and a reranker behind `/rerank`."""

import asyncio
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from pydantic import SecretStr

from llm.backends.base import Refused, Throttled, Transient
from llm.backends.endpoint import Endpoint
from llm.calling.patience import Patience
from llm.calling.spending import Amount, paying
from llm.encoders import Embedder, Reranker, TextRefused, Vector, prefix_for, unit
from llm.tokens import estimate
from runtime import status
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings
from runtime.threads import in_background, pause, stop_if_abandoned

DEFAULT_EMBEDDER = "BAAI/bge-large-zh-v1.5"
DEFAULT_RERANKER = "BAAI/bge-reranker-v2-m3"
DEFAULT_WINDOW = 512
DASHSCOPE_RERANKER = "qwen3-rerank"
FIRST_BATCH = 32
QUERY_TOKENS = 256  # that a reranker is sent, since it reads the query and a passage in one window
_SEARCH_WAITS_SECONDS = 5  # for a throttle. A search can do without the encoders, and someone is waiting for it
REQUEST_SECONDS = 60
_SHORTEST_TEXT = 32  # characters; a refusal of anything shorter is not about its length
_ABOUT_LENGTH = re.compile(r"HTTP 413|token|length|too (long|large)|code 200(15|42)", re.IGNORECASE)

T = TypeVar("T")


class _Service:
    """Sends texts in batches, and halves whatever is refused: first the batch, then a text that is too long."""

    def __init__(self, base_url: str, route: str, key: SecretStr | None, prefix: str, price: float) -> None:
        self._endpoint = Endpoint(base_url.removesuffix(route), key.get_secret_value() if key else None, prefix)
        self._route, self._prefix, self._price = route, prefix, price
        self._batch, self._texts_halved = FIRST_BATCH, 0

    def each(
        self, texts: Sequence[str], send: Callable[[Sequence[str]], list[T]], join: Callable[[T, T], T]
    ) -> Iterator[T]:
        done = 0
        while batch := texts[done : done + self._batch]:
            stop_if_abandoned()
            done += len(batch)
            try:
                results = send(batch)
            except Refused as refusal:
                if len(batch) == 1:
                    yield self._in_halves(batch[0], refusal, send, join)
                    continue
                half, halved_before = (len(batch) + 1) // 2, self._texts_halved
                yield from self.each(batch[:half], send, join)
                yield from self.each(batch[half:], send, join)
                if self._texts_halved == halved_before:  # no text was at fault, so it is the server's limit
                    self._batch = min(self._batch, half)
            except (LookupError, TypeError, ValueError):
                raise self._failed(t("its reply was not in the expected form")) from None
            else:
                yield from results

    def _in_halves(
        self, text: str, refusal: Refused, send: Callable[[Sequence[str]], list[T]], join: Callable[[T, T], T]
    ) -> T:
        if len(text) < _SHORTEST_TEXT or not _ABOUT_LENGTH.search(str(refusal)):
            raise TextRefused(self._failed(str(refusal)))
        self._texts_halved += 1
        return join(*self.each([text[: len(text) // 2], text[len(text) // 2 :]], send, join))

    def post(self, body: Json, texts: Sequence[str], patience: Patience) -> Any:
        """`texts` are what the model reads, for a server that does not say how many tokens that was."""
        while True:
            try:
                return in_background(self._post(body, texts)).result()
            except Transient as failure:
                if (seconds := patience.seconds_to_wait(failure)) is None:
                    raise self._failed(str(failure)) from None
                if isinstance(failure, Throttled):
                    status.say(t("Trying again in {seconds} s: {reason}.", seconds=round(seconds, 1), reason=failure))
                pause(seconds)

    async def _post(self, body: Json, texts: Sequence[str]) -> Any:
        async with paying() as pay:
            try:
                async with asyncio.timeout(REQUEST_SECONDS):
                    reply = await self._endpoint.request(self._route, body)
            except TimeoutError:
                raise self._failed(t("no answer within {seconds} s", seconds=REQUEST_SECONDS)) from None
            if pay:
                match reply:
                    case {"usage": {"total_tokens": int(tokens)}} if tokens > 0:
                        pass
                    case _:
                        tokens = sum(map(estimate, texts))
                pay(Amount(tokens, tokens * self._price / 1_000_000))
        return reply

    def _failed(self, reason: str) -> ModelError:
        return ModelError(
            t(
                "The {route} request failed ({reason}). Check the {prefix}_ settings, or try again.",
                route=self._route,
                reason=reason,
                prefix=self._prefix,
            )
        )


def _price(own: float | None, settings: Settings) -> float:
    """With no price of its own it costs what the chat model's input does, so a budget in money still limits it."""
    return (settings.llm_price_input or 0) if own is None else own


def _in_order(entries: list[Json], field: str, count: int) -> list[Any]:
    """Servers may sort their results, so each is placed by its `index`."""
    by_index = {entry.get("index", position): entry[field] for position, entry in enumerate(map(dict, entries))}
    values = [by_index[index] for index in range(count)]
    if not np.isfinite(np.asarray(values, dtype=np.float32)).all():
        raise ValueError(field)
    return values


def _start_of(query: str, tokens: int) -> str:
    while estimate(query) > tokens > 0:
        query = query[: len(query) * 9 // 10]
    return query


class RemoteEmbedder(Embedder):
    def __init__(self, settings: Settings, base_url: str) -> None:
        self._model = settings.embedding_model or DEFAULT_EMBEDDER
        self._limit = settings.embedding_max_tokens or DEFAULT_WINDOW
        price = _price(settings.embedding_price_input, settings)
        self._service = _Service(base_url, "/embeddings", settings.embedding_api_key, "EMBEDDING", price)
        self._throttle_seconds = settings.llm_throttle_wait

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
            patience = Patience(4, min(self._throttle_seconds, _SEARCH_WAITS_SECONDS if as_query else math.inf))
            body = {"model": self._model, "input": inputs, "encoding_format": "float"}
            reply = self._service.post(body, inputs, patience)
            return [unit(vector) for vector in _in_order(reply["data"], "embedding", len(batch))]

        texts = [_start_of(text, self.window - self.count(prefix)) for text in texts] if as_query else texts
        return self._service.each(texts, send, lambda first, second: unit(first + second))


class RemoteReranker(Reranker):
    def __init__(self, settings: Settings, base_url: str) -> None:
        base_url = base_url.replace("aliyuncs.com/compatible-mode/", "aliyuncs.com/compatible-api/")
        is_dashscope = "/compatible-api/" in base_url or base_url.endswith("/reranks")
        self._model = settings.rag_rerank_model or (DASHSCOPE_RERANKER if is_dashscope else DEFAULT_RERANKER)
        route = "/reranks" if is_dashscope else "/rerank"
        price = _price(settings.rag_rerank_price_input, settings)
        self._service = _Service(base_url, route, settings.rag_rerank_api_key, "RAG_RERANK", price)

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        query = _start_of(query, QUERY_TOKENS)

        def send(batch: Sequence[str]) -> list[float]:
            body = {"model": self._model, "query": query, "documents": list(batch), "top_n": len(batch)}
            results = self._service.post(body, [query + text for text in batch], Patience(1, _SEARCH_WAITS_SECONDS))[
                "results"
            ]
            return [float(score) for score in _in_order(results, "relevance_score", len(batch))]

        return list(self._service.each(passages, send, max))
