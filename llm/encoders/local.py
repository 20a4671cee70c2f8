"""The embedder and reranker that run on this computer."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from llm.encoders import Embedder, Reranker, Vector, prefix_for, unit
from llm.encoders.onnx_model import OnnxModel
from runtime.errors import ModelError
from runtime.i18n import t
from runtime.settings import Settings
from runtime.threads import stop_if_abandoned

DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_ENGLISH_BERT_VOCABULARY = 30522
_SPECIAL_TOKENS = 2


class LocalEmbedder(Embedder):
    def __init__(self, settings: Settings) -> None:
        self._model = OnnxModel(settings, settings.embedding_model or DEFAULT_EMBEDDER)
        self._limit = settings.embedding_max_tokens

    @property
    def identity(self) -> str:
        return f"local:{self._model.folder.name}"

    @cached_property
    def window(self) -> int:
        total = min(self._model.max_tokens, self._limit or self._model.max_tokens)
        return total - _SPECIAL_TOKENS - self.count(prefix_for(self._model.name, as_query=False))

    def load_if_at_hand(self) -> None:
        if self._model.folder.is_dir():
            self._model.count("")

    def count(self, text: str) -> int:
        return self._model.count(text)

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Iterator[Vector]:
        prefix = prefix_for(self._model.name, as_query=as_query)
        for text in texts:
            stop_if_abandoned()
            output = self._model.run(prefix + text)
            if output.ndim == 2:  # one vector a token
                output = output[0] if self._uses_first_token else output.mean(axis=0)
            if output.size < 2:
                raise ModelError(t("{model} is not an embedder. Check EMBEDDING_MODEL.", model=self._model.name))
            yield unit(output)

    @cached_property
    def _uses_first_token(self) -> bool:
        pooling = self._model.description("1_Pooling/config.json")
        return bool(pooling.get("pooling_mode_cls_token", "bge-" in self._model.name.lower()))


class LocalReranker(Reranker):
    def __init__(self, settings: Settings) -> None:
        self._model = OnnxModel(settings, settings.rag_rerank_model or DEFAULT_RERANKER)
        self._is_default = self._model.name == DEFAULT_RERANKER
        if self._is_default:
            self.trust = 0.3  # trusted alone, it loses to recall on text unlike the web searches it learned from

    def load_if_at_hand(self) -> None:
        if self._model.folder.is_dir():
            self._model.count("")

    def understands(self, text: str) -> bool:
        letters = [character for character in text if character.isalpha()]
        if sum(map(str.isascii, letters)) >= 0.8 * len(letters):
            return True
        return (
            not self._is_default
            and self._model.description("config.json").get("vocab_size") != _ENGLISH_BERT_VOCABULARY
        )

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        outputs = [self._model.run((query, passage)) for passage in passages]
        if any(output.ndim != 1 for output in outputs):
            raise ModelError(t("{model} is not a reranker. Check RAG_RERANK_MODEL.", model=self._model.name))
        return [float(output[-1]) for output in outputs]
