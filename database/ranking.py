"""How keyword, vector and reranker scores become one order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from database.keyword_index import KeywordScore

# Keywords get no say when the best entry holds less than the first share of the query, and their full say from the
# second on. A query in another language, or in other words, is thus left to the vectors.
COVERAGE_RANGE = (0.08, 0.33)
KEYWORD_WEIGHT = 0.65
LEAST_SIMILARITY = 0.38  # of a match, on a scale where unrelated texts have 0


@dataclass
class Hit:
    """One entry found, with its position at each stage. None means that the stage did not rank it."""

    entry: int
    text: str
    context: str
    keywords: KeywordScore
    similarity: float | None
    score: float = 0.0
    keyword_rank: int | None = None
    vector_rank: int | None = None
    recall_rank: int = 0
    rerank_rank: int | None = None
    unrelated: Callable[[], float] = float  # the similarity that this embedder gives to texts with nothing in common

    @property
    def is_a_match(self) -> bool:
        """`score` cannot tell this, since it only compares the hits of one search, whose best may be poor."""
        if self.keywords.coverage >= COVERAGE_RANGE[1] or not self.similarity:
            return self.keywords.coverage >= COVERAGE_RANGE[1]
        return self.similarity >= LEAST_SIMILARITY + (1 - LEAST_SIMILARITY) * self.unrelated()


def fuse(hits: Sequence[Hit]) -> list[Hit]:
    """The recall order."""
    for rank, hit in _ranked([hit for hit in hits if hit.keywords.bm25], lambda hit: hit.keywords.bm25):
        hit.keyword_rank = rank
    embedded = [hit for hit in hits if hit.similarity is not None]
    for rank, hit in _ranked(embedded, lambda hit: hit.similarity or 0):
        hit.vector_rank = rank

    low, high = COVERAGE_RANGE
    coverage = max((hit.keywords.coverage for hit in hits), default=0)
    weight = KEYWORD_WEIGHT * min(1, max(0, (coverage - low) / (high - low))) if embedded else 1
    best_bm25 = max((hit.keywords.bm25 for hit in hits), default=0) or 1
    closeness = dict(zip(map(id, embedded), _scaled([hit.similarity or 0 for hit in embedded]), strict=True))
    for hit in hits:
        hit.score = weight * hit.keywords.bm25 / best_bm25 + (1 - weight) * closeness.get(id(hit), 0)
    ordered = _ranked(hits, lambda hit: hit.score)
    for rank, hit in ordered:
        hit.recall_rank = rank
    return [hit for _, hit in ordered]


def blend(hits: Sequence[Hit], reranker_scores: Sequence[float], trust: float) -> list[Hit]:
    """The final order. `reranker_scores` is for the first of `hits`; any others stay behind those."""
    head, rest = hits[: len(reranker_scores)], hits[len(reranker_scores) :]
    opinion = dict(zip(map(id, head), _scaled(reranker_scores), strict=True))
    for rank, hit in _ranked(head, lambda hit: opinion[id(hit)]):
        hit.rerank_rank = rank
    for hit in hits:
        hit.score = trust * opinion.get(id(hit), 0) + (1 - trust) * hit.score
    return [*(hit for _, hit in _ranked(head, lambda hit: hit.score)), *rest]


def _ranked(hits: Sequence[Hit], by: Callable[[Hit], float]) -> list[tuple[int, Hit]]:
    return list(enumerate(sorted(hits, key=by, reverse=True), 1))


def _scaled(scores: Sequence[float]) -> list[float]:
    """From 0 to 1, since every model has a range of its own."""
    low, high = min(scores, default=0), max(scores, default=0)
    return [(score - low) / (high - low) if high > low else 1.0 for score in scores]
