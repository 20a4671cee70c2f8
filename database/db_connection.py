"""Everything stored: the SQLite record, together with the index of its vectors."""

from typing import TYPE_CHECKING

from database.record import Record
from runtime.settings import Shared

if TYPE_CHECKING:
    from database.vectors.index import VectorIndex
    from database.vectors.scan import VectorScan


class DbConnection(Record):
    _index: "VectorIndex | None" = None
    _scan: "VectorScan | None" = None

    def vectors(self, kind: str) -> "VectorIndex | VectorScan":
        """What finds the nearest vectors. Never use it inside `read` or `write`: its lock comes before the record's.

        Memories are scanned, unless a Chroma server is set. A session has few, and one that is forgotten must go at
        once, while Chroma only lets go of a vector when its whole index is written again.
        """
        from database.vectors.index import VectorIndex
        from database.vectors.scan import VectorScan, chroma_can_serve

        with self._lock:
            wants_chroma = kind != "memory" or self.settings.chroma_url
            if wants_chroma and chroma_can_serve(self.settings) and not self.is_read_only:
                self._index = self._index or VectorIndex(self)
                return self._index
            self._scan = self._scan or VectorScan(self)
            return self._scan

    def close(self) -> None:
        if self._index:
            self._index.close()
        super().close()


get_db_connection = Shared(DbConnection, personal=True)
