"""Finding the nearest vectors without Chroma, by comparing them all. It is exact, and slower on a large collection."""

import shutil
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from database.collection import Collection, find_collection
from database.record import Record
from runtime.settings import PersonalSettings, Settings

if TYPE_CHECKING:
    from llm.encoders import Vector

_MOST_LOADED = 8


def chroma_can_serve(settings: Settings, platform: str = sys.platform) -> bool:
    """On Windows it is reported to fail on a path that is not ASCII, such as one with a Chinese user name.

    An account's few documents are not worth an index, of which a class would keep hundreds open.
    """
    if isinstance(settings, PersonalSettings):
        return False
    return bool(settings.chroma_url) or platform != "win32" or str(settings.playground_home).isascii()


@dataclass(frozen=True)
class _Loaded:
    revision: int
    windows: list[int]
    matrix: "Vector"


class VectorScan:
    """Takes the place of `VectorIndex`. It stores nothing, and keeps the latest collections' vectors in memory."""

    def __init__(self, db: Record) -> None:
        self._db, self._loaded = db, dict[int, _Loaded]()

    def nearest(self, kind: str, name: str, vector: "Vector", limit: int) -> list[int]:
        with self._db.read() as db:
            collection = find_collection(db, kind, name)
            if collection is None or collection.dimension != len(vector) or not collection.windows:
                return []
            loaded = self._loaded.pop(collection.id, None)
            if loaded is None or loaded.revision != collection.revision:
                rows = db.execute("SELECT id, vector FROM windows WHERE collection = ?", (collection.id,)).fetchall()
                matrix = np.frombuffer(b"".join(row[1] for row in rows), np.float32).reshape(len(rows), -1)
                loaded = _Loaded(collection.revision, [row[0] for row in rows], matrix)
            self._loaded = dict([*self._loaded.items(), (collection.id, loaded)][-_MOST_LOADED:])
        return [loaded.windows[row] for row in np.argsort(-(loaded.matrix @ vector))[:limit]]

    def update(self, kind: str, name: str, *, verify: bool = False) -> None:
        """A Chroma index from earlier is deleted, since it would keep the vectors of what has been removed."""
        with self._db.read() as db:
            collection = find_collection(db, kind, name)
        if collection and not self._db.is_read_only:
            self.drop(collection)
            with self._db.write() as db:
                db.execute("DELETE FROM removed_windows WHERE collection = ?", (collection.id,))
                db.execute("UPDATE collections SET index_name = NULL WHERE id = ?", (collection.id,))

    def drop(self, collection: Collection) -> None:
        self._loaded.pop(collection.id, None)
        if collection.index_name:
            shutil.rmtree(self._db.settings.playground_home / "vectors" / collection.index_name, ignore_errors=True)
