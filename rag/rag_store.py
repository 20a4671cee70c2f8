"""Named knowledge bases: the documents in them, and the search over their passages."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from database.db_connection import get_db_connection
from database.entry_store import Entry
from database.forgetting.sweep import Swept, stored_passages, sweep, with_accounts
from database.forgetting.words import Words
from database.ranking import Hit
from database.vector_store import VectorStore
from rag.document_folder import document_folder
from rag.document_preprocess.pages import Page
from rag.document_preprocess.text_splitter import split_document
from rag.overview import described
from runtime.context import RunContext
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Shared

DEFAULT_KB = "default"
_NEARLY_AS_GOOD = 0.6


@dataclass(frozen=True)
class Version:
    """Size and time tell cheaply that a file is unchanged; the digest tells for sure."""

    size: int = 0
    modified_ns: int = 0
    digest: str = ""
    reader: int = 0


@dataclass(frozen=True)
class Document:
    source: str
    chunks: int
    version: Version


@dataclass(frozen=True)
class Passage:
    source: str
    page: int | None
    hit: Hit

    def to_json(self) -> Json:
        found = {"text": self.hit.text, "score": round(self.hit.score, 4), "source": self.source}
        return found | {"heading": self.hit.context, "page": self.page}


class RagStore(VectorStore):
    kind = "knowledge"

    def search(self, query: str, kb: str = DEFAULT_KB, top_k: int = 5, ctx: RunContext | None = None) -> list[Passage]:
        return self.passages(self.find(ctx or RunContext(), kb, query, top_k))

    def relevant(self, passages: Sequence[Passage]) -> list[Passage]:
        """None, if none really matches. Otherwise those that do, and those that are nearly as good as the best."""
        if not (matches := [passage for passage in passages if passage.hit.is_a_match]):
            return []
        return [one for one in passages if one in matches or one.hit.score >= _NEARLY_AS_GOOD * passages[0].hit.score]

    def passages(self, hits: Sequence[Hit]) -> list[Passage]:
        select = "SELECT source, page FROM chunks JOIN documents ON documents.id = document WHERE entry = ?"
        if not hits:
            return []
        with self.db.read() as db:
            return [
                Passage(row["source"], row["page"], hit) for hit in hits for row in db.execute(select, (hit.entry,))
            ]

    def put(self, kb: str, source: str, pages: Sequence[Page]) -> None:
        self.put_text(kb, source, pages, Version())
        self.embed_missing(kb)

    def put_text(self, kb: str, source: str, pages: Sequence[Page], version: Version) -> None:
        """Add or replace a document in one transaction. Keywords find it at once, and vectors after `embed_missing`."""
        chunks = split_document(pages, self.embedder.count)
        entries = [Entry(chunk.text, chunk.heading, Path(source).stem) for chunk in chunks]
        for entry in entries:
            _ = entry.terms  # worked out before the database is locked
        stored_pages = json.dumps([vars(page) for page in pages], ensure_ascii=False)
        with self.db.write() as db:
            collection = self.open_collection(db, kb).id
            db.execute(
                "INSERT OR REPLACE INTO spare_vectors SELECT w.digest, w.collection, w.vector FROM documents d "
                "JOIN chunks c ON c.document = d.id JOIN windows w ON w.entry = c.entry "
                "WHERE d.collection = ? AND d.source = ?",
                (collection, source),
            )
            self.remove(kb, source)
            document = db.execute(
                "INSERT INTO documents (collection, source, size, modified_ns, digest, reader, chunks, pages) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (collection, source, *vars(version).values(), len(chunks), stored_pages),
            ).lastrowid
            for chunk, entry in zip(chunks, entries, strict=True):
                added = self.add_entry(db, kb, entry)
                db.execute("INSERT INTO chunks VALUES (?, ?, ?)", (added, document, chunk.page))

    def touch(self, kb: str, source: str, version: Version) -> None:
        """Note the new time of a file whose content is the same."""
        with self.db.write() as db:
            db.execute(
                "UPDATE documents SET modified_ns = ? WHERE collection = ? AND source = ? AND digest = ?",
                (version.modified_ns, self.open_collection(db, kb).id, source, version.digest),
            )

    def remove(self, kb: str, source: str) -> None:
        which = "FROM documents WHERE collection = ? AND source = ?"
        select = f"SELECT entry FROM chunks WHERE document = (SELECT id {which})"
        with self.db.write() as db:
            if collection := self.collection(kb):
                for (entry,) in db.execute(select, (collection.id, source)).fetchall():
                    self.remove_entry(db, collection, entry)
                db.execute(f"DELETE {which}", (collection.id, source))

    def documents(self, kb: str = DEFAULT_KB) -> list[Document]:
        columns = "source, chunks, size, modified_ns, digest, reader"
        rows = self.rows(kb, f"SELECT {columns} FROM documents WHERE collection = ? ORDER BY source")
        return [Document(source, chunks, Version(*version)) for source, chunks, *version in rows]

    def pages(self, kb: str, source: str) -> list[Page]:
        rows = self.rows(kb, "SELECT pages FROM documents WHERE collection = ? AND source = ?", source)
        return [Page(**page) for row in rows for page in json.loads(row[0])]

    def source_of(self, kb: str, reference: str) -> str:
        """The document that a path, or just a name, refers to."""
        sources = [document.source for document in self.documents(kb)]
        if (whole := str(Path(reference).resolve())) in sources:
            return whole
        ending = Path(reference.casefold()).parts
        matches = [source for source in sources if Path(source.casefold()).parts[-len(ending) :] == ending]
        if len(matches) > 1:
            raise UsageError(t("Several documents match. Give one path: {paths}", paths=", ".join(matches[:10])))
        if not matches:
            raise no_such_document(reference)
        return matches[0]

    def roots(self, kb: str) -> list[Path]:
        """The folders and files that the knowledge base was filled from."""
        return [Path(row[0]) for row in self.rows(kb, "SELECT path FROM roots WHERE collection = ? ORDER BY path")]

    def remember_roots(self, kb: str, add: Sequence[Path] = (), drop: Sequence[Path] = ()) -> None:
        with self.db.write() as db:
            collection = self.open_collection(db, kb).id
            db.executemany("INSERT OR IGNORE INTO roots VALUES (?, ?)", [(collection, str(path)) for path in add])
            db.executemany("DELETE FROM roots WHERE collection = ? AND path = ?", [(collection, str(p)) for p in drop])

    def left_out(self, kb: str) -> list[Path]:
        """The files and folders that the user has removed."""
        return [Path(row[0]) for row in self.rows(kb, "SELECT path FROM left_out WHERE collection = ?")]

    def leave_out(self, kb: str, path: Path) -> None:
        with self.db.write() as db:
            db.execute("INSERT OR IGNORE INTO left_out VALUES (?, ?)", (self.open_collection(db, kb).id, str(path)))

    def take_back(self, kb: str, paths: Sequence[Path]) -> None:
        with self.db.write() as db:
            named = [(self.open_collection(db, kb).id, str(path)) for path in paths]
            db.executemany("DELETE FROM left_out WHERE collection = ? AND path = ?", named)

    def blank_passages(self, kb: str, sources: Sequence[str]) -> Swept:
        """In conversations and runs. Those also have the line in which `rag_query` tells of each document.

        The accounts of a class are swept too, even if `kb` is not shared now, since it may have been. Each loses only
        the passages that it has retrieved, so what a student has from elsewhere stays.
        """
        lines = [line for source, line in described(self.db, kb).items() if source in sources and "(" in line]
        swept = Swept()
        for record in with_accounts(self.db):
            words = Words()
            for text in stored_passages(record, sources):
                words.add_text(text, is_retold=True)
            for line in lines:
                words.add_text(line, is_retold=False)
            swept += sweep(record, words)
        return swept

    def scrub(self, kb: str) -> None:
        """Has the indexes and the database's log written anew, without what was removed."""
        with self.db.write() as db:
            self.purge(db, kb)
        self.db.scrub()
        self.vectors.update(self.kind, kb)

    def forget_everything(self, kb: str) -> Swept:
        swept = self.blank_passages(kb, [document.source for document in self.documents(kb)])
        self.clear(kb)
        self.db.scrub()
        return swept

    def how_to_fill(self, kb: str) -> str:
        advice = t(
            "The knowledge base {kb} is empty. Put documents in {folder} and run `playground rag index{option}`.",
            kb=kb,
            folder=document_folder(),
            option=_option(kb),
        )
        others = self.names()
        return f"{advice} " + t("These have documents: {names}.", names=", ".join(others)) if others else advice

    def refusals(self, kb: str) -> dict[str, str]:
        """The documents with a passage that the embedder would not take, each with its reason."""
        select = "SELECT source FROM documents JOIN chunks ON document = id WHERE collection = ? AND entry = ?"
        return {row[0]: reason for entry, reason in list(self.refused.items()) for row in self.rows(kb, select, entry)}

    def embed_command(self, name: str) -> str:
        return f"playground rag index{_option(name)}"

    def rebuild_command(self, name: str) -> str:
        return f"playground rag index --rebuild{_option(name)}"


def no_such_document(reference: str) -> NotFound:
    return NotFound(t("No document matches {name}. `playground rag list` shows them.", name=reference))


def _option(kb: str) -> str:
    return "" if kb == DEFAULT_KB else f' --kb "{kb}"' if " " in kb else f" --kb {kb}"


get_rag_store = Shared(lambda settings: RagStore(get_db_connection(settings)), personal=True)
