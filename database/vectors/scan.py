"""Finding the nearest vectors without Chroma, by comparing them all. It is exact, and slower on a large collection."""

import sys
from typing import TYPE_CHECKING

import numpy as np

from database.collection import Collection, find_collection
from database.record import Record
from runtime.settings import Settings

if TYPE_CHECKING:
    from llm.encoders import Vector


def chroma_can_serve(settings: Settings, platform: str = sys.platform) -> bool:
    """On Windows it is reported to fail on a path that is not ASCII, such as one with a Chinese user name."""
    return bool(settings.chroma_url) or platform != "win32" or str(settings.playground_home).isascii()


class VectorScan:
    """Takes the place of `VectorIndex`. It stores nothing, so there is nothing to keep up to date."""

    def __init__(self, db: Record) -> None:
        self._db = db

    def nearest(self, kind: str, name: str, vector: "Vector", limit: int) -> list[int]:
        with self._db.read() as db:
            if (collection := find_collection(db, kind, name)) is None or collection.dimension != len(vector):
                return []
            rows = db.execute("SELECT id, vector FROM windows WHERE collection = ?", (collection.id,))
            similarity = {window: np.frombuffer(stored, np.float32) @ vector for window, stored in rows}
        return sorted(similarity, key=lambda window: -similarity[window])[:limit]

    def update(self, kind: str, name: str, *, verify: bool = False) -> None:
        pass

    def drop(self, collection: Collection) -> None:
        pass

    def close(self) -> None:
        pass
