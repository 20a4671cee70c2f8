"""The two small models of retrieval: an embedder and a reranker, each either local or remote.

This file says what each must do, and `selection.py` which ones the settings ask for.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from runtime.errors import ModelError

Vector = NDArray[np.float32]
_UNRELATED = ("Granite cools slowly underground", "Our invoice was sent twice", "她在合唱团唱女高音", "猫把袜子叼走了")


class TextRefused(ModelError):
    """The service will not take one particular text. Others may be fine."""


class Encoder:
    def load_if_at_hand(self) -> None:
        """Get ready for the first text, if that needs no download."""


class Embedder(Encoder, ABC):
    """Turns text into unit vectors. Creating one loads nothing."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """Vectors can be compared only if this is the same for both."""

    @property
    @abstractmethod
    def window(self) -> int:
        """How many tokens of text it reads."""

    @abstractmethod
    def count(self, text: str) -> int:
        """The size of `text` in the embedder's own tokens."""

    @abstractmethod
    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Iterator[Vector]:
        """One vector a text, as each is ready, so that a failure does not lose those before it."""

    @cached_property
    def unrelated(self) -> float:
        """The similarity that it gives to texts that have nothing in common. Some models give 0, and some 0.7."""
        return fmean(float(one @ other) for one, other in combinations(self.embed(_UNRELATED), 2))


class Reranker(Encoder, ABC):
    """Reads a query together with each passage, which is slower and sharper than comparing vectors."""

    trust: float = 1.0  # its share of the final score; the rest is the recall score

    def understands(self, text: str) -> bool:
        return True

    @abstractmethod
    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Higher is better. The scale is the model's own."""


def unit(vector: object) -> Vector:
    array = np.asarray(vector, dtype=np.float32)
    return np.asarray(array / (np.linalg.norm(array) or 1.0), dtype=np.float32)


def prefix_for(model: str, *, as_query: bool) -> str:
    """Some models were trained with a marker in front of the text."""
    name = model.lower().rpartition("/")[2]
    if "e5-" in name:
        return "query: " if as_query else "passage: "
    if as_query and name.startswith("bge-") and "-zh" in name:
        return "为这个句子生成表示以用于检索相关文章："
    return ""
