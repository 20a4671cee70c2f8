"""A file's text as Markdown, through MarkItDown. Nothing here uses the network."""

import io
import json
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from rag.document_preprocess.sheets import csv_table, workbook_tables
from runtime.errors import PlaygroundError, describe
from runtime.i18n import language, t
from runtime.text.decoding import decode
from runtime.text.strings import one_line, well_formed

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_CHARACTERS = 5_000_000
MAX_PAGES = 2000
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f\ue000-\uf8ff\ufffd]")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Unreadable(PlaygroundError):
    """One file cannot be used. The message gives the cause, but not the file's name."""


class Empty(Unreadable):
    def __init__(self) -> None:
        super().__init__(t("it is empty"))


@dataclass(frozen=True)
class Page:
    text: str
    number: int | None = None  # for a PDF


def is_supported(path: PurePath) -> bool:
    return path.suffix.lower() in _READERS


def require_supported(path: PurePath) -> None:
    if not is_supported(path):
        raise Unreadable(t("this kind of file is not supported; save it as PDF, DOCX, PPTX, XLSX or text"))


def read_file(path: Path) -> bytes:
    require_supported(path)
    try:
        if not path.is_file():
            raise Unreadable(t("it is not a regular file"))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(f"{MAX_FILE_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(t("it cannot be opened ({reason})", reason=error.strerror)) from None


def parse(data: bytes, suffix: str) -> list[Page]:
    """Raises `Unreadable` for a file that is scanned, encrypted, damaged, empty or too large."""
    if not data:
        raise Empty
    for library in ("pdfminer", "pdfplumber"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _READERS[suffix.lower()](data)
    except Unreadable:
        raise
    except Exception as error:  # each format's library fails in its own way
        raise _damaged(error) from None
    pages = [Page(parsed)] if isinstance(parsed, str) else parsed
    if sum(len(page.text) for page in pages) > MAX_CHARACTERS:
        raise _too_much_text()
    if not any(re.search(r"\w", page.text) for page in pages):
        raise Empty
    return [Page(well_formed(page.text).replace("\0", "").strip(), page.number) for page in pages]


def _too_large(limit: str) -> Unreadable:
    return Unreadable(t("it is too large (the limit is {limit}); split it", limit=limit))


def _too_much_text() -> Unreadable:
    return _too_large(t("{limit} characters", limit=f"{MAX_CHARACTERS:,}"))


def _scanned() -> Unreadable:
    return Unreadable(t("it has no text, so it is probably scanned; run OCR on it first"))


def _damaged(error: Exception) -> Unreadable:
    if language() != "en":  # the library's reason is English, and of use to few
        return Unreadable(t("it is damaged; save it again"))
    return Unreadable(t("it is damaged ({reason}); save it again", reason=one_line(describe(error), 120)))


def _encrypted() -> Unreadable:
    return Unreadable(t("it is encrypted; save a copy without the password"))


def _convert(converter: str, data: bytes) -> str:
    from rag.document_preprocess import markup

    return markup.convert(converter, data)


def _slides(data: bytes) -> str:
    from rag.document_preprocess import markup

    return markup.slides(data)


def _text(data: bytes) -> str:
    """Decoded here, because MarkItDown guesses from the start of a file, and wrongly for short Chinese text."""
    text = decode(data).rstrip("\0\x1a")
    if len(_NOT_TEXT.findall(text)) > max(2, len(text) // 20):
        raise Unreadable(t("it is damaged, or is not text; save it again as UTF-8"))
    return text


def _joined(lines: Iterable[str]) -> str:
    """It stops at the limit, since a small workbook can hold a vast table."""
    kept, room = [], MAX_CHARACTERS
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            raise _too_much_text()
        kept.append(line)
    return "\n".join(kept)


def _readable_json(text: str, indent: int | None = None) -> str:
    with suppress(ValueError, RecursionError):  # if it is not quite JSON, it is still text
        return json.dumps(json.loads(text), ensure_ascii=False, indent=indent)  # \u4e2d could not be searched for
    return text


def _packaged(convert: Callable[[bytes], str]) -> Callable[[bytes], str]:
    def read(data: bytes) -> str:
        if data.startswith(_OLE_SIGNATURE):
            if "Encrypt".encode("utf-16-le") in data:
                raise _encrypted()
            raise Unreadable(t("it is encrypted or in an old Office format; save a plain copy in the current one"))
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise _too_large(t("{limit} MB unpacked", limit=MAX_UNPACKED_BYTES // 10**6))
        if any(m.flag_bits & 1 or m.filename in ("META-INF/rights.xml", "META-INF/sinf.xml") for m in members):
            raise _encrypted()
        if not (text := convert(data)).strip() and any("/media/" in member.filename for member in members):
            raise _scanned()
        return text

    return read


def _pdf(data: bytes) -> list[Page]:
    """MarkItDown gives no page numbers, so it is handed one page at a time."""
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise _encrypted() if "password" in str(error).lower() else _damaged(error) from None
    pages = []
    with closing(document):
        if len(document) > MAX_PAGES:
            raise _too_large(t("{limit} pages", limit=MAX_PAGES))
        for index in range(len(document)):
            with closing(pypdfium2.PdfDocument.new()) as single:
                single.import_pages(document, [index])
                single.save(saved := io.BytesIO())
            text = _convert("PdfConverter", saved.getvalue())
            if re.search(r"(?m)(?:^[A-Za-z0-9\u3400-\u9fff]\n+){8}", text):  # sideways text comes a letter a line
                text = document[index].get_textpage().get_text_range().replace("\r\n", "\n")
            pages.append(Page(text, index + 1))
    if not any(page.text.strip() for page in pages):
        raise _scanned()
    return pages


_READERS: dict[str, Callable[[bytes], str | list[Page]]] = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".text", ".rst", ".log"), _text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda data: _convert("HtmlConverter", _text(data).encode())),
    **dict.fromkeys((".csv", ".tsv"), lambda data: _joined(csv_table(_text(data)))),
    ".json": lambda data: _readable_json(_text(data), indent=1),
    ".jsonl": lambda data: _joined(_readable_json(line) if "\\u" in line else line for line in _text(data).split("\n")),
    ".ipynb": lambda data: _convert("IpynbConverter", _text(data).encode()),
    ".pdf": _pdf,
    ".docx": _packaged(partial(_convert, "DocxConverter")),
    ".pptx": _packaged(_slides),
    ".xlsx": _packaged(lambda data: _joined(workbook_tables(data))),
    ".epub": _packaged(partial(_convert, "EpubConverter")),
}
