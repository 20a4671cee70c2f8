"""Cutting text into overlapping pieces that fit a number of tokens, at the largest boundary that will do."""

import re
from collections.abc import Callable, Iterator

_BOUNDARIES = [
    re.compile(r"\n[ \t]*\n\s*"),  # paragraphs
    # sentences, table rows, list items
    re.compile(r"[。！？；]+[”’」』）]*\s*|(?<![.!?])[.!?]+[\"')\]”’]*\s+|\n(?=[|*-])"),
    re.compile(r"\n"),
    re.compile(r"[，、：]|[,;:]\s+"),  # clauses
    re.compile(r"\s+"),
]
_MOST_CHARACTERS_IN_A_TOKEN = 12  # keeps a run of spaces, or one huge unknown word, from passing as short

Count = Callable[[str], int]


def split(text: str, limit: int, overlap: int, count: Count) -> list[str]:
    """Pieces of at most `limit` tokens. Each starts with up to `overlap` tokens from the end of the one before."""
    if _fits(text, limit, count):
        return [text.strip()] if text.strip() else []
    parts = list(_parts(text, limit, overlap, count, 0))
    pieces, start, covered = [], 0, 0
    while covered < len(parts):
        end = _longest_fit(parts, start, limit, count)
        if end > covered:
            pieces.append("".join(part for part, _ in parts[start:end]).strip())
            start, covered = _overlap_start(parts, start, end, overlap), end
        else:
            start += 1  # the overlap left no room for anything new
    return [piece for piece in pieces if piece]


def _fits(text: str, limit: int, count: Count) -> bool:
    return len(text) <= limit * _MOST_CHARACTERS_IN_A_TOKEN and count(text.strip()) <= limit


def _parts(text: str, limit: int, overlap: int, count: Count, level: int) -> Iterator[tuple[str, int]]:
    """Parts that each fit, with their sizes. Joined, they are `text`."""
    # A paragraph is always taken apart, so that the overlap can be its last sentences.
    if len(text) <= 1 or (level > 1 and _fits(text, limit, count)):
        yield text, count(text)
    elif level < len(_BOUNDARIES):
        ends = [match.end() for match in _BOUNDARIES[level].finditer(text)]
        for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
            if start < end:
                yield from _parts(text[start:end], limit, overlap, count, level + 1)
    else:
        step = max(1, min(len(text) // 2, overlap or limit))
        for start in range(0, len(text), step):
            yield from _parts(text[start : start + step], limit, overlap, count, level)


def _longest_fit(parts: list[tuple[str, int]], start: int, limit: int, count: Count) -> int:
    end, total = start + 1, parts[start][1]
    while end < len(parts) and total + parts[end][1] <= limit:
        end, total = end + 1, total + parts[end][1]
    # Joined text can count more than its parts did.
    while end > start + 1 and count("".join(part for part, _ in parts[start:end]).strip()) > limit:
        end -= 1
    return end


def _overlap_start(parts: list[tuple[str, int]], start: int, end: int, overlap: int) -> int:
    while end > start + 1 and (overlap := overlap - parts[end - 1][1]) >= 0:
        end -= 1
    return end
