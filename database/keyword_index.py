"""Keyword search: an FTS5 table for each collection, so that one's word counts never sway another's results."""

import math
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

K1, B = 1.2, 0.75  # BM25's usual constants
MAX_POSTINGS = 4000  # candidates come from the rarest terms that together occur in this many entries
LONE_CHARACTER_WEIGHT = 0.3
MAX_QUERY_TERMS = 200


@dataclass(frozen=True)
class KeywordScore:
    bm25: float
    coverage: float  # the share of the query, weighted by rarity, that the entry contains


class KeywordIndex:
    def __init__(self, collection: int) -> None:
        self._table = f"keywords_{collection:d}"
        self._frequencies: dict[str, int] = {}
        self._revision = -1

    def create(self, db: sqlite3.Connection) -> None:
        db.execute(f"CREATE VIRTUAL TABLE {self._table} USING fts5(terms, tokenize = 'ascii')")
        db.execute(f"CREATE VIRTUAL TABLE {self._table}_counts USING fts5vocab({self._table}, 'row')")

    def drop(self, db: sqlite3.Connection) -> None:
        db.execute(f"DROP TABLE {self._table}_counts")
        db.execute(f"DROP TABLE {self._table}")

    def add(self, db: sqlite3.Connection, entry: int, terms: Sequence[str]) -> None:
        db.execute(f"INSERT INTO {self._table} (rowid, terms) VALUES (?, ?)", (entry, " ".join(terms)))

    def remove(self, db: sqlite3.Connection, entry: int) -> None:
        db.execute(f"DELETE FROM {self._table} WHERE rowid = ?", (entry,))

    def purge(self, db: sqlite3.Connection) -> None:
        """FTS5 only marks removed words. This takes them out of the file."""
        db.execute(f"INSERT INTO {self._table} ({self._table}) VALUES ('optimize')")

    def frequencies(self, db: sqlite3.Connection, terms: Sequence[str], revision: int) -> dict[str, int]:
        """How many entries have each term. Counting a common one is slow, so counts last until the next write."""
        if revision != self._revision or len(self._frequencies) > 100_000:
            self._frequencies, self._revision = {}, revision
        wanted = list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]
        for term in wanted:
            if term not in self._frequencies:
                row = db.execute(f"SELECT doc FROM {self._table}_counts WHERE term = ?", (term,)).fetchone()
                self._frequencies[term] = row[0] if row else 0
        return {term: self._frequencies[term] for term in wanted}

    def candidates(self, db: sqlite3.Connection, frequencies: dict[str, int], limit: int) -> list[int]:
        """Common words would match most of a large collection, and say little. `score` still counts them."""
        known = sorted((term for term in frequencies if frequencies[term]), key=frequencies.__getitem__)
        postings = 0
        rare = [term for term in known if (postings := postings + frequencies[term]) <= MAX_POSTINGS]
        select = f"SELECT rowid FROM {self._table} WHERE terms MATCH ?"
        # Terms are letters and digits only, so in quotes they cannot be read as query syntax.
        if rare:
            rows = db.execute(f"{select} ORDER BY rank LIMIT ?", (" OR ".join(f'"{term}"' for term in rare), limit))
        elif known:
            rows = db.execute(f"{select} LIMIT ?", (" AND ".join(f'"{term}"' for term in known[:3]), limit))
        else:
            return []
        return [row[0] for row in rows]

    def score(
        self, db: sqlite3.Connection, entries: Sequence[int], frequencies: dict[str, int], size: int, length: float
    ) -> dict[int, KeywordScore]:
        """BM25 of each entry, in a collection of `size` entries with an average of `length` terms."""
        rarity = {
            term: _weight(term) * math.log(1 + (size - count + 0.5) / (count + 0.5))
            for term, count in frequencies.items()
        }
        scores = {}
        for entry in entries:
            terms = db.execute(f"SELECT terms FROM {self._table} WHERE rowid = ?", (entry,)).fetchone()[0].split()
            counts = Counter(filter(rarity.__contains__, terms))
            damping = K1 * (1 - B + B * len(terms) / (length or 1))
            bm25 = sum(rarity[term] * count * (K1 + 1) / (count + damping) for term, count in counts.items())
            scores[entry] = KeywordScore(bm25, sum(rarity[term] for term in counts) / (sum(rarity.values()) or 1))
        return scores


def _weight(term: str) -> float:
    """A lone Chinese character is already counted in two pairs, and says less than either."""
    return LONE_CHARACTER_WEIGHT if len(term) == 1 and not term.isascii() else 1.0
