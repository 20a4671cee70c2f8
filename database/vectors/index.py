"""The vectors in Chroma. They are only an index: SQLite has them all, and anything doubtful is rebuilt from there.

Embedded Chroma is not safe across processes: an open reader misses what another process writes, and a writer that
stays open can damage the files without any error. So every access holds a file lock, a writer closes before it lets
go, and a reader reopens when the record shows that someone has written.
"""

import shutil
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np
from filelock import FileLock

from database.collection import Collection, find_collection
from database.record import Record
from database.vectors.hnsw_files import blank_unused_space
from runtime.errors import PlaygroundError, describe
from runtime.i18n import t
from runtime.network import bypass_proxy, public_form

if TYPE_CHECKING:
    from llm.encoders import Vector

BATCH = 5000  # Chroma refuses more than 5,461
_MAX_OPEN = 16
_CONFIGURATION: Any = {"hnsw": {"space": "cosine", "ef_search": 200}}


@dataclass
class _Open:
    client: Any
    vectors: Any
    state: tuple[object, ...]


class VectorIndex:
    def __init__(self, db: Record) -> None:
        self._db, self._url = db, db.settings.chroma_url
        self._location = public_form(self._url) if self._url else "embedded"
        self._folder = db.settings.playground_home / "vectors"
        self._thread_lock = threading.RLock()
        self._open: dict[int, _Open] = {}

    def nearest(self, kind: str, name: str, vector: "Vector", limit: int) -> list[int]:
        """The ids of the closest windows."""

        def query(*, rebuild: bool) -> list[int]:
            if (vectors := self._ready(kind, name, rebuild=rebuild)) is None:
                return []
            return [int(found) for found in vectors.query([vector], n_results=limit, include=[])["ids"][0]]

        with self._locked():
            try:
                return query(rebuild=False)
            except PlaygroundError:
                raise
            except Exception:
                return query(rebuild=True)

    def update(self, kind: str, name: str, *, verify: bool = False) -> None:
        """Bring the index level with the record. If it looks so already, Chroma is loaded only to `verify` it."""
        with self._locked():
            with self._db.read() as db:
                collection = find_collection(db, kind, name)
            is_level = collection and collection.indexed_revision == collection.revision and self._is_intact(collection)
            if verify or self._url or not is_level:
                self._ready(kind, name, rebuild=False)

    def drop(self, collection: Collection) -> None:
        with self._locked():
            self._discard(collection)

    def close(self) -> None:
        with self._thread_lock:
            for collection in list(self._open):
                self._close(collection)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._thread_lock, FileLock(self._folder / "lock", poll_interval=0.02):
            try:
                yield
            except PlaygroundError:
                raise
            except Exception as error:  # Chroma raises anything from ValueError to its HTTP client's errors
                self.close()
                raise PlaygroundError(
                    t(
                        "The vector index at {where} cannot be used ({reason}). Nothing is lost: check CHROMA_URL "
                        "and the free space, and it catches up by itself.",
                        where=self._location if self._url else self._folder,
                        reason=describe(error),
                    )
                ) from None

    def _ready(self, kind: str, name: str, *, rebuild: bool) -> Any:
        """The collection's vectors, open and up to date, or None if it has never had any."""
        with self._db.read() as db:
            collection = find_collection(db, kind, name)
        if collection is None or not (collection.windows or collection.index_name):
            return None
        is_level = collection.indexed_revision == collection.revision
        held = self._open.get(collection.id)
        if held and held.state == _state(collection) and is_level and not rebuild:
            return held.vectors
        self._close(collection.id)
        if not rebuild and self._is_intact(collection):
            with suppress(Exception):  # whatever went wrong, a rebuild puts it right or fails with the cause
                return self._attach(collection if is_level else self._catch_up(collection))
        return self._attach(self._catch_up(self._start_afresh(collection)))

    def _is_intact(self, collection: Collection) -> bool:
        """Chroma can crash on a damaged file, or quietly miss vectors, so it is never given one to open."""
        same_place = collection.index_name and collection.index_location == self._location
        if not self._url and not (self._folder / str(collection.index_name) / "chroma.sqlite3").exists():
            return False
        return bool(same_place) and collection.index_checksum == self._checksum(collection)

    def _start_afresh(self, collection: Collection) -> Collection:
        self._discard(collection)
        fresh = replace(collection, index_name=f"playground-{uuid.uuid4().hex}", indexed_window=0)
        with self._db.write() as db:
            db.execute(
                "UPDATE collections SET index_name = ?, index_location = ?, index_checksum = NULL WHERE id = ?",
                (fresh.index_name, self._location, fresh.id),
            )
        return fresh

    def _catch_up(self, collection: Collection) -> Collection:
        client, last = self._connect(collection), collection.indexed_window
        try:
            vectors = client.get_or_create_collection(
                collection.index_name, configuration=_CONFIGURATION, embedding_function=None
            )
            while True:
                with self._db.read() as db:
                    level = find_collection(db, collection.kind, collection.name) or collection
                    select = "SELECT id, vector FROM windows WHERE collection = ? AND id > ? ORDER BY id LIMIT ?"
                    rows = db.execute(select, (collection.id, last, BATCH)).fetchall()
                    select = "SELECT id FROM removed_windows WHERE collection = ? LIMIT ?"
                    removed = [row[0] for row in db.execute(select, (collection.id, BATCH))]
                if not rows and not removed:
                    break
                if rows:
                    matrix = np.stack([np.frombuffer(row["vector"], np.float32) for row in rows])
                    vectors.upsert([str(row["id"]) for row in rows], matrix)
                    last = rows[-1]["id"]
                if removed:
                    vectors.delete([str(window) for window in removed])
                    with self._db.write() as db:
                        db.executemany("DELETE FROM removed_windows WHERE id = ?", zip(removed))
        finally:
            client.close()
        return self._record(replace(level, indexed_window=last, indexed_revision=level.revision))

    def _attach(self, collection: Collection) -> Any:
        while len(self._open) >= _MAX_OPEN:
            self._close(next(iter(self._open)))
        self._open[collection.id] = held = _Open(self._connect(collection), None, ())
        held.vectors = held.client.get_collection(collection.index_name, embedding_function=None)
        if held.vectors.count() != collection.windows:
            raise LookupError("the index and the record differ in size")
        held.vectors.get(limit=1, include=["embeddings"])  # loading may rewrite the files, so it comes first
        held.state = _state(self._record(collection))
        return held.vectors

    def _record(self, collection: Collection) -> Collection:
        for header in [] if self._url else (self._folder / str(collection.index_name)).glob("*/header.bin"):
            blank_unused_space(header)
        collection = replace(collection, index_checksum=self._checksum(collection))
        with self._db.write() as db:
            db.execute(
                "UPDATE collections SET index_checksum = :index_checksum, indexed_window = :indexed_window, "
                "indexed_revision = :indexed_revision WHERE id = :id",
                vars(collection),
            )
        return collection

    def _connect(self, collection: Collection) -> Any:
        import chromadb
        from chromadb.config import Settings

        options = Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
        if self._url is None:
            return chromadb.PersistentClient(self._folder / str(collection.index_name), options)
        bypass_proxy(self._url)
        address = urlsplit(self._url)
        secure = address.scheme == "https"
        return chromadb.HttpClient(self._url, address.port or (443 if secure else 80), secure, settings=options)

    def _checksum(self, collection: Collection) -> str:
        checksum = 0
        for path in [] if self._url else sorted((self._folder / str(collection.index_name)).glob("*/*")):
            with path.open("rb") as file:
                while block := file.read(1 << 22):
                    checksum = zlib.crc32(block, checksum)
        return f"{checksum:08x}"

    def _discard(self, collection: Collection) -> None:
        self._close(collection.id)
        if collection.index_name is None:
            return
        # On Windows another process may still have the files open. The next index has a new name, so that is harmless.
        shutil.rmtree(self._folder / collection.index_name, ignore_errors=True)
        if self._url and collection.index_location == self._location:
            from chromadb.errors import NotFoundError

            with suppress(NotFoundError):
                self._connect(collection).delete_collection(collection.index_name)

    def _close(self, collection: int) -> None:
        if held := self._open.pop(collection, None):
            with suppress(Exception):
                held.client.close()


def _state(collection: Collection) -> tuple[object, ...]:
    return collection.index_name, collection.indexed_revision, collection.index_checksum
