"""Setting up a paper's experiment: its rows, its documents, and what it is likely to cost."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.registry import AGENTS, BUILT_IN
from lab.evaluation.rows import Entrant
from lab.papers.catalog import AT_RANDOM, Paper, recorded
from runtime.errors import UsageError
from runtime.i18n import t

KNOWLEDGE_BASE = "two-hops"  # for the documents of the shipped questions
DOCUMENTS = Path(__file__).with_name("two-hops-documents.json")


@dataclass(frozen=True)
class Estimate:
    """It scales the recorded result, and another model may write much more or less."""

    requests: int
    tokens: int
    most_money: float | None  # as if each token were of the dearer kind


def agents_of(paper: Paper) -> list[str]:
    if AGENTS.get(paper.agent) is not BUILT_IN[paper.agent]:
        raise UsageError(t("A plugin has taken the name {name}. Start again without --plugin.", name=paper.agent))
    return [name for name in (*paper.controls, paper.agent) if name != AT_RANDOM]


def with_random_search(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Adds a row for the tree agent's search alone, with the same limits and no model."""
    trees = [one for one in entrants if one.row.agent == "tree"]
    at_random = [
        replace(one, row=replace(one.row, name=AT_RANDOM), options=one.options | {"at_random": True}) for one in trees
    ]
    return [*entrants, *at_random]


def index_documents() -> None:
    from rag.document_preprocess.pages import Page
    from rag.rag_store import get_rag_store

    store = get_rag_store()
    indexed = {document.source for document in store.documents(KNOWLEDGE_BASE)}
    for title, text in json.loads(DOCUMENTS.read_bytes()).items():
        if title not in indexed:
            store.put(KNOWLEDGE_BASE, title, [Page(text)])


def estimate(paper: Paper, tasks: int, prices: dict[str, float] | None) -> Estimate:
    rows = recorded().of(paper).rows
    tokens = round(tasks * sum(row.tokens_per_task for row in rows))
    money = tokens * max(prices.values()) / 1_000_000 if prices else None
    return Estimate(round(tasks * sum(row.requests_per_task for row in rows)), tokens, money)
