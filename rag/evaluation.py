"""Scoring retrieval on a set with known answers, stage by stage."""

import math
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from database.db_connection import DbConnection
from database.ranking import Hit
from rag.document_preprocess.pages import Page
from rag.rag_store import DEFAULT_KB, Document, RagStore
from runtime import status
from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.text.citations import is_from
from runtime.text.json_lines import bad_line, read_json_lines
from runtime.text.records import QUESTION, as_list, read_records

STAGES = ("keywords", "vectors", "recall", "reranked")
DEPTH = 10
_SOURCE = ("sources", "file", "files", "relevant", "expected", "来源", "來源", "文件")


class SourcePassage(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    title: str | None = ""
    text: str

    @property
    def markdown(self) -> str:
        return f"# {self.title}\n\n{self.text}" if self.title else self.text


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str | int) else given


class Query(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str = Field(min_length=1)
    relevant: Annotated[list[str], Field(min_length=1), BeforeValidator(_as_list)]


class _Question(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    source: Annotated[list[str], Field(min_length=1), BeforeValidator(as_list)]


@dataclass
class StageScore:
    ndcg_at_10: float = 0.0
    recall_at_1: float = 0.0
    recall_at_5: float = 0.0
    recall_at_10: float = 0.0

    def add(self, found: Sequence[str], relevant: set[str], share: float) -> None:
        gain = sum(1 / math.log2(rank + 2) for rank, source in enumerate(found[:DEPTH]) if source in relevant)
        self.ndcg_at_10 += share * gain / sum(1 / math.log2(rank + 2) for rank in range(min(DEPTH, len(relevant))))
        self.recall_at_1 += share * len(relevant.intersection(found[:1])) / len(relevant)
        self.recall_at_5 += share * len(relevant.intersection(found[:5])) / len(relevant)
        self.recall_at_10 += share * len(relevant.intersection(found[:10])) / len(relevant)


@dataclass(frozen=True)
class Evaluation:
    passages: int
    queries: int
    seconds_per_query: float
    stages: dict[str, StageScore]
    missed: list[str]  # the queries whose first five results lack something that was expected


def evaluate(folder: Path, limit: int | None, ctx: RunContext) -> Evaluation:
    """Indexes `corpus.jsonl` in a temporary store, so the user's own knowledge bases are not touched."""
    corpus = read_json_lines(folder / "corpus.jsonl", SourcePassage)
    queries = read_json_lines(folder / "queries.jsonl", Query)[:limit]
    if unknown := {name for query in queries for name in query.relevant} - {passage.id for passage in corpus}:
        raise UsageError(t("queries.jsonl names the passage {id}, which corpus.jsonl lacks.", id=min(unknown)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        settings = get_settings().model_copy(update={"playground_home": Path(home), "chroma_url": None})
        with closing(DbConnection(settings)) as db:
            index_corpus(store := RagStore(db), corpus)
            return _score(
                ctx, store, DEFAULT_KB, queries, len(corpus), lambda source: corpus[int(source.partition("/")[0])].id
            )


def evaluate_knowledge_base(store: RagStore, kb: str, file: Path, limit: int | None, ctx: RunContext) -> Evaluation:
    """Each question of `file` names the documents that should be found, and the indexed `kb` is searched for them."""
    if not (documents := store.documents(kb)):
        raise UsageError(store.how_to_fill(kb))
    queries = []
    for line, record in islice(read_records(file, {"question": QUESTION, "source": _SOURCE}), limit):
        try:
            asked = _Question.model_validate(record)
            relevant = [_the_document(name, documents) for name in asked.source]
        except ValueError as error:
            raise bad_line(file, line, error) from None
        queries.append(Query(query=asked.question, relevant=relevant))
    return _score(ctx, store, kb, queries, sum(document.chunks for document in documents), lambda source: source)


def _the_document(name: str, documents: Sequence[Document]) -> str:
    sources = [document.source for document in documents if is_from(document.source, name.strip())]
    if len(sources) != 1:
        raise ValueError(
            t(
                "{count} documents of the knowledge base are called {name}; `playground rag list` shows their paths",
                count=len(sources),
                name=name,
            )
        )
    return sources[0]


def index_corpus(store: RagStore, corpus: Sequence[SourcePassage]) -> None:
    with status.progress(t("Indexing {count} passages", count=len(corpus)), len(corpus)) as move_to:
        for number, passage in enumerate(corpus):
            # A name with no words, since ids may give answers away.
            store.put(DEFAULT_KB, f"{number}/_", [Page(passage.markdown)])
            move_to(number + 1)
    store.vectors.update(store.kind, DEFAULT_KB)


def _score(
    ctx: RunContext, store: RagStore, kb: str, queries: Sequence[Query], passages: int, id_of: Callable[[str], str]
) -> Evaluation:
    stages, missed = {stage: StageScore() for stage in STAGES}, []

    def sources(hits: Sequence[Hit]) -> list[str]:
        return list(dict.fromkeys(id_of(passage.source) for passage in store.passages(hits)))

    began = time.monotonic()
    with status.progress(t("Searching"), len(queries)) as move_to:
        for done, query in enumerate(queries, 1):
            hits = store.recall(ctx, kb, query.query)
            orders = (
                sorted((hit for hit in hits if hit.keyword_rank), key=lambda hit: hit.keyword_rank or 0),
                sorted((hit for hit in hits if hit.vector_rank), key=lambda hit: hit.vector_rank or 0),
                hits,
                store.rerank(ctx, query.query, hits),
            )
            for stage, order in zip(stages.values(), orders, strict=True):
                stage.add(sources(order), set(query.relevant), 1 / len(queries))
            if not set(query.relevant) <= set(sources(orders[-1])[:5]):
                missed.append(query.query)
            move_to(done)
    return Evaluation(passages, len(queries), (time.monotonic() - began) / len(queries), stages, missed)
