"""Exercise 6: a retriever. README.md says what to do."""

from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]


def terms(text: str) -> set[str]:
    """The English words and numbers in lower case, and each pair of neighbouring Chinese characters."""
    raise NotImplementedError


def search(query: str, passages: list[str], count: int = 2) -> list[str]:
    """The best passages, the very best first. A passage that shares no term with the query is never one of them."""
    raise NotImplementedError


def answer(model: Model, question: str, passages: list[str]) -> str:
    """Search, and then ask the model the question, with what was found numbered [1], [2]."""
    raise NotImplementedError
