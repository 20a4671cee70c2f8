"""How long a person waits while vectors are still missing, and how fast the local embedder is.

python -m benchmarks.waiting [embedder CORPUS.jsonl]

It uses the default encoders, which must be downloaded already, and a scripted model that answers at once.
"""

import io
import json
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from pkgutil import resolve_name

import httpx2
import openpyxl

from benchmarks.loopback_model import LoopbackModel
from benchmarks.sessions import echo, serving
from database.db_connection import DbConnection
from memory.manual import Line
from memory.memory_store import MemoryStore
from rag.document_preprocess.pages import Page
from rag.rag_store import RagStore, Version
from runtime.settings import Settings


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return round(time.perf_counter() - began, 2)


def workbook(rows: int) -> bytes:
    book = openpyxl.Workbook()
    for number in range(rows):
        book.active.append([f"item{number}", f"shelf {number % 97}", number * 1.5])
        book.active.cell(number + 1, 3).number_format = "#,##0.00"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def long_pdf(pages: int) -> bytes:
    lines = [f"Line {line} of a long report, with some more words to fill the page." for line in range(40)]
    return bytes(resolve_name("tests.support.documents:pdf")(*[") Tj 0 -14 Td (".join(lines)] * pages))


def waits() -> None:
    with tempfile.TemporaryDirectory() as home, LoopbackModel(echo, 0) as model:
        store = MemoryStore(DbConnection(Settings(playground_home=Path(home))))
        with store.db.write():  # as an import leaves them when it is killed before its first vector
            for number in range(20_000):
                store.put("s", Line(text=f"Note {number} is about shelf {number % 97}.").statement())
        store.db.close()
        with serving(home, model.url) as url, httpx2.Client(base_url=url, trust_env=False, timeout=600) as client:
            began, turn = time.perf_counter(), {"prompt": "What is on shelf 5?", "agent": "chat", "session_id": "s"}
            client.post("/agent/run", json=turn).raise_for_status()
            print(f"first request of a chat turn, 20,000 memories without vectors: {model.calls[0][0] - began:.2f} s")

    with tempfile.TemporaryDirectory() as home, LoopbackModel(echo, 0) as model, serving(home, model.url) as url:

        def upload(name: str, data: bytes) -> None:
            address = f"{url}page/knowledge/upload?kb=k"
            httpx2.post(address, files={"file": (name, data)}, trust_env=False, timeout=600).raise_for_status()

        stock, book, pool = workbook(5000), long_pdf(500), ThreadPoolExecutor()
        print(f"a workbook of 5,000 rows is searchable after {seconds(lambda: upload('stock.xlsx', stock))} s")
        reading = pool.submit(upload, "book.pdf", book)
        time.sleep(2)
        small = seconds(lambda: upload("small.md", b"hello world"))
        print(f"a small upload beside a PDF of 500 pages (still being read: {not reading.done()}): {small} s")


def embedder(corpus: Path) -> None:
    texts = [json.loads(line)["text"] for line in corpus.read_text(encoding="utf-8").splitlines()[:150]]
    with tempfile.TemporaryDirectory() as home:
        store = RagStore(DbConnection(Settings(playground_home=Path(home))))
        store.put_text("k", "corpus", [Page(text, number) for number, text in enumerate(texts, 1)], Version())
        count = store.lacking_vectors("k")
        print(f"{count / seconds(lambda: store.embed_missing('k')):.1f} passages a second")
        store.db.close()


if __name__ == "__main__":
    embedder(Path(sys.argv[2])) if sys.argv[1:2] == ["embedder"] else waits()
