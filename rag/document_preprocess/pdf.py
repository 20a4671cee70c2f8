"""A PDF, page by page: its text, the values of its form, and by OCR what has no usable text."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import resolve1
from pdfminer.psparser import PSLiteral
from pdfminer.utils import decode_text

from rag.document_preprocess import markup, ocr
from rag.document_preprocess.pages import Page, Unreadable, damaged, encrypted, too_large
from runtime.i18n import t
from runtime.text.chinese import without_look_alikes
from runtime.threads import stop_if_abandoned

MAX_PAGES = 2000
_UNMAPPED = re.compile(r"(?:\(cid:\d+\))+")  # characters of a font that does not say which they are
_IN_A_WORD = re.compile(r"[\w)]\(cid:\d+\)|\(cid:\d+\)\w")  # one that stands alone is a bullet
_SIDEWAYS = re.compile(r"(?m)(?:^[A-Za-z0-9\u3400-\u9fff]\n+){8}")  # such text comes a letter a line
_STAMP_CHARACTERS = 300  # a scanner or a library may add this much real text, such as its name and a page number
_pdfium = threading.RLock()  # the library is not safe between threads, even for different files


def pdf_pages(data: bytes) -> list[Page]:
    with _pdfium:
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            raise encrypted() if "password" in str(error).lower() else damaged(error) from None
        count = len(document)
    try:
        if count > MAX_PAGES:
            raise too_large(t("{limit} pages", limit=MAX_PAGES))
        filled_in = _form_values(data)
        pages = [_page(document, index, filled_in.get(index, [])) for index in range(count)]
    finally:
        with _pdfium:
            document.close()
    if not any(page.text.strip() for page in pages):
        reason = next((page.left_out for page in pages if page.left_out), "")
        raise Unreadable(t("it has no text that can be read: {reason}", reason=reason)) if reason else ocr.no_text()
    return pages


def _page(document: Any, index: int, filled_in: list[str]) -> Page:
    """MarkItDown gives no page numbers, so it is handed one page at a time."""
    stop_if_abandoned()
    with _pdfium, closing(pypdfium2.PdfDocument.new()) as single:
        single.import_pages(document, [index])
        single.save(saved := io.BytesIO())
    text, left_out = markup.convert("PdfConverter", saved.getvalue()), ""
    with _pdfium, closing(page := document[index]):
        if _SIDEWAYS.search(text):
            with closing(page.get_textpage()) as layer:
                text = layer.get_text_range().replace("\r\n", "\n")
        is_garbled = bool(_IN_A_WORD.search(text))
        text = _UNMAPPED.sub(" ", text)
        is_scanned = len(text.strip()) < _STAMP_CHARACTERS and _is_mostly_drawn(page, has_text=bool(text.strip()))
        picture = None
        if (is_garbled or is_scanned) and ocr.is_installed():
            with closing(page.render(scale=ocr.LONGEST_SIDE / max(page.get_size()))) as bitmap:
                picture = bitmap.to_pil().copy()
    if picture:
        seen = ocr.text_in(picture)  # on a slide with a picture behind it, the real text is the better one
        text = seen if seen and (is_garbled or len(seen) > 1.2 * len(text.strip())) else text
    elif is_garbled:
        left_out = t("a font does not say which characters it draws; {advice}", advice=ocr.how_to_install())
    elif is_scanned:
        left_out = t("it looks scanned; {advice}", advice=ocr.how_to_install())
    return Page(without_look_alikes("\n".join([text.rstrip(), *filled_in])), index + 1, left_out)


def _is_mostly_drawn(page: Any, *, has_text: bool) -> bool:
    """A page with no text counts if it has anything at all, since letters can be drawn as shapes."""
    (width, height), parts = page.get_size(), page.get_objects()
    if not has_text:
        return next(parts, None) is not None
    bounds = (part.get_bounds() for part in parts if part.type == pypdfium2.raw.FPDF_PAGEOBJ_IMAGE)
    return bool(sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) > width * height / 2)


def _form_values(data: bytes) -> dict[int, list[str]]:
    """By page. What was typed into a form, or onto the page, is kept apart from the page's own text."""
    found: dict[int, list[str]] = {}
    with suppress(Exception):  # pdfium mends damage that pdfminer does not; the pages are still worth having
        for index, page in enumerate(PDFPage.create_pages(PDFDocument(PDFParser(io.BytesIO(data))))):
            notes = [note for note in map(resolve1, resolve1(page.annots) or ()) if isinstance(note, dict)]
            found[index] = list(dict.fromkeys(line for note in notes for line in _lines_of(note)))
    return found


def _lines_of(note: dict[str, Any]) -> Iterator[str]:
    if (kind := _text_of(note.get("Subtype"))) == "Widget":
        field = dict(resolve1(note.get("Parent")) or {}) | note
        if (value := _text_of(field.get("V"))) not in ("", "Off"):
            yield f"{_text_of(field.get('TU') or field.get('T'))}: {value}"
    elif kind != "Link" and (words := _text_of(note.get("Contents"))):
        yield words


def _text_of(value: object) -> str:
    match value := resolve1(value):
        case bytes():
            return value.decode("utf-8-sig", "replace") if value.startswith(b"\xef\xbb\xbf") else decode_text(value)
        case PSLiteral():
            return _text_of(value.name) if isinstance(value.name, bytes) else value.name
        case list():
            return ", ".join(map(_text_of, value))
    return ""
