"""How the knowledge base scales.

python -m benchmarks.knowledge_base reindex CORPUS.jsonl    1,000 files, indexed and then checked again
python -m benchmarks.knowledge_base search                  a warm search at 10,000 and at 100,000 chunks
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil

from database.db_connection import DbConnection
from database.entry_store import Entry
from llm.encoders import Embedder, Vector, unit
from rag.rag_store import RagStore
from runtime.context import RunContext
from runtime.settings import Settings

VOCABULARY, CHUNK_WORDS, QUERY_WORDS, QUERIES = 50_000, 120, 8, 200


class MadeUpEmbedder(Embedder):
    identity, window = "made-up", 512

    def count(self, text: str) -> int:
        return len(text.split())

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Iterator[Vector]:
        return (unit(np.random.default_rng(zlib.crc32(text.encode())).standard_normal(384)) for text in texts)


def reindex(corpus: Path) -> None:
    passages = [json.loads(line)["text"] for line in corpus.read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "docs")).mkdir()
        for number in range(1000):
            (folder / f"{number}.md").write_text(f"# {number}\n{passages[number % len(passages)]}", encoding="utf-8")
        seconds = []
        for _ in range(2):
            began = time.perf_counter()
            command = [sys.executable, "-m", "main", "rag", "index", str(folder)]
            subprocess.run(command, env=os.environ | {"PLAYGROUND_HOME": scratch}, check=True)
            seconds.append(time.perf_counter() - began)
    print(f"first {seconds[0]:.1f} s, unchanged {seconds[1]:.2f} s: {seconds[1] / seconds[0]:.1%}")


def _texts(count: int, words: int, seed: int) -> list[str]:
    """Words as frequent as in real text, by Zipf's law, so that common ones match nearly every chunk."""
    chances = 1 / np.arange(1, VOCABULARY + 1)
    drawn = np.random.default_rng(seed).choice(VOCABULARY, (count, words), p=chances / chances.sum())
    return [" ".join(f"w{word}" for word in row) for row in drawn]


def _store(home: str) -> RagStore:
    return RagStore(DbConnection(Settings(playground_home=Path(home))), MadeUpEmbedder())


def search() -> None:
    with tempfile.TemporaryDirectory() as home:
        store, filled = _store(home), 0
        for size in (10_000, 100_000):
            for seed in range(filled, size, 1000):
                with store.db.write() as db:
                    for text in _texts(1000, CHUNK_WORDS, seed):
                        store.add_entry(db, "default", Entry(text))
            store.embed_missing("default")
            store.vectors.update(store.kind, "default")
            store.db.close()
            print(f"{(filled := size):,} chunks: ", end="", flush=True)
            subprocess.run([sys.executable, "-m", "benchmarks.knowledge_base", "measure", home], check=True)


def measure(home: str) -> None:
    """In a process of its own, so that its memory is that of searching. Every timed query is new."""
    store, seconds = _store(home), []
    for query in _texts(2 * QUERIES, QUERY_WORDS, seed=1):
        began = time.perf_counter()
        store.recall(RunContext(), "default", query)
        seconds.append(time.perf_counter() - began)
    megabytes = psutil.Process().memory_info().rss / 1e6
    print(f"median {statistics.median(seconds[QUERIES:]) * 1000:.1f} ms, first {seconds[0]:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["reindex", corpus]:
            reindex(Path(corpus))
        case ["search"]:
            search()
        case ["measure", home]:
            measure(home)
        case _:
            sys.exit(__doc__)
