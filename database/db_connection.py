"""Everything stored: the SQLite record, together with the index of its vectors."""

from typing import TYPE_CHECKING

from database.record import Record
from runtime.settings import Shared

if TYPE_CHECKING:
    from database.vectors.index import VectorIndex
    from database.vectors.scan import VectorScan


class DbConnection(Record):
    _vectors: "VectorIndex | VectorScan | None" = None

    @property
    def vectors(self) -> "VectorIndex | VectorScan":
        """The Chroma side. Never use it inside `read` or `write`: its lock is always taken before the record's."""
        from database.vectors.index import VectorIndex
        from database.vectors.scan import VectorScan, chroma_can_serve

        with self._lock:
            self._vectors = self._vectors or (VectorIndex if chroma_can_serve(self.settings) else VectorScan)(self)
        return self._vectors

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()
        super().close()


get_db_connection = Shared(DbConnection)
