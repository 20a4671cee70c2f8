"""Cutting a document into passages: by headings first, then paragraphs, sentences and words as far as needed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rag.document_preprocess.pages import Page
from runtime.text.chunking import Count, split

PASSAGE_TOKENS = 500
OVERLAP_TOKENS = 60
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.{0,200})")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_TABLE_HEAD = re.compile(r"^\|.*\| *\n\|[ :|-]+\|(?= *$)", re.MULTILINE)


@dataclass(frozen=True)
class Chunk:
    text: str
    heading: str  # the path, such as "Travel > Trains"
    page: int | None


def split_document(pages: Sequence[Page], count: Count) -> list[Chunk]:
    """`count` is the embedder's own. A chunk never crosses a heading or a page, so its citation is exact."""
    chunks = []
    for section in _sections(pages):
        pieces = split(section.text, PASSAGE_TOKENS, OVERLAP_TOKENS, count)
        chunks += [Chunk(piece, section.heading, section.page) for piece in _with_table_heads(pieces, count)]
    return chunks


def _sections(pages: Sequence[Page]) -> Iterator[Chunk]:
    path: list[tuple[int, str]] = []
    for page in pages:
        lines: list[str] = []
        fence, bare_heading = "", ""
        for line in [*page.text.split("\n"), None]:
            # In a PDF, a line that starts with # is just text.
            heading = _HEADING.fullmatch(line) if line and not fence and page.number is None else None
            if line is not None and heading is None:
                fence = _fence_after(line, fence)
                lines.append(line)
                continue
            level = len(heading[1]) if heading else 0
            body = "\n".join(lines).strip()
            # A heading with nothing under it, not even another heading, would otherwise be lost.
            if body or (bare_heading and level <= path[-1][0]):
                yield Chunk(body or bare_heading, " > ".join(title for _, title in path), page.number)
            if heading:
                bare_heading = re.sub(r"\s+#+$", "", heading[2].strip())
                path, lines = [*(entry for entry in path if entry[0] < level), (level, bare_heading)], []


def _fence_after(line: str, open_fence: str) -> str:
    mark = match[1] if (match := _FENCE.match(line)) else ""
    if open_fence:
        return "" if mark.startswith(open_fence) else open_fence
    return mark


def _with_table_heads(pieces: list[str], count: Count) -> Iterator[str]:
    """Rows make no sense without their column names."""
    head = ""
    for piece in pieces:
        continues_table = head and piece.startswith("|") and not _TABLE_HEAD.match(piece)
        yield f"{head}\n{piece}" if continues_table else piece
        if heads := _TABLE_HEAD.findall(piece):
            head = heads[-1] if count(heads[-1]) <= PASSAGE_TOKENS // 5 else ""
