"""A file's text as Markdown, through MarkItDown. Nothing here uses the network."""

import csv
import io
import json
import logging
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from runtime.decoding import decode
from runtime.errors import PlaygroundError, describe
from runtime.i18n import t
from runtime.spreadsheet import read_rows
from runtime.text import one_line, well_formed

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
        raise _too_large(t("{limit} characters", limit=f"{MAX_CHARACTERS:,}"))
    if not any(re.search(r"\w", page.text) for page in pages):
        raise Empty
    return [Page(well_formed(page.text).replace("\0", "").strip(), page.number) for page in pages]


def _too_large(limit: str) -> Unreadable:
    return Unreadable(t("it is too large (the limit is {limit}); split it", limit=limit))


def _damaged(error: Exception) -> Unreadable:
    return Unreadable(t("it is damaged ({reason}); save it again", reason=one_line(describe(error), 120)))


def _encrypted() -> Unreadable:
    return Unreadable(t("it is encrypted; save a copy without the password"))


def _convert(converter: str, data: bytes) -> str:
    """The converter is chosen here, by the file's ending. MarkItDown would pass a damaged file off as plain text."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # MarkItDown imports onnxruntime

    from markitdown import StreamInfo, converters

    result = getattr(converters, converter)().convert(io.BytesIO(data), StreamInfo(charset="utf-8"))
    return str(result.markdown).replace("\r\n", "\n")


def _text(data: bytes) -> str:
    """Decoded here, because MarkItDown guesses from the start of a file, and wrongly for short Chinese text."""
    text = decode(data).rstrip("\0\x1a")
    if len(_NOT_TEXT.findall(text)) > max(2, len(text) // 20):
        raise Unreadable(t("it is damaged, or is not text; save it again as UTF-8"))
    return text


def _table(data: bytes) -> str:
    return _as_markdown_table(row for _, row in read_rows(_text(data)))


def _as_markdown_table(rows: Iterable[Sequence[object]]) -> str:
    csv.writer(commas := io.StringIO()).writerows(rows)
    return _convert("CsvConverter", commas.getvalue().encode())


def _workbook(data: bytes) -> str:
    """MarkItDown's own way, through pandas, would turn the text NA into nothing, and 00123 into 123."""
    import openpyxl

    sheets = []
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs declare far more, or fewer, cells than there are
            rows = (row for row in sheet.iter_rows(values_only=True) if any(cell is not None for cell in row))
            if table := _as_markdown_table(rows):
                sheets.append(f"## {sheet.title}\n{table}")
    return "\n\n".join(sheets)


def _json(data: bytes) -> str:
    text = _text(data)
    with suppress(ValueError, RecursionError):  # if it is not quite JSON, it is still text
        return json.dumps(json.loads(text), ensure_ascii=False, indent=1)  # \u4e2d could not be searched for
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
        return convert(data)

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
            pages.append(Page(_convert("PdfConverter", saved.getvalue()), index + 1))
    if not any(page.text.strip() for page in pages):
        raise Unreadable(t("it has no text, so it is probably scanned; run OCR on it first"))
    return pages


_READERS: dict[str, Callable[[bytes], str | list[Page]]] = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".text", ".rst", ".log", ".jsonl"), _text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), lambda data: _convert("HtmlConverter", _text(data).encode())),
    ".csv": _table,
    ".tsv": _table,
    ".json": _json,
    ".ipynb": lambda data: _convert("IpynbConverter", _text(data).encode()),
    ".pdf": _pdf,
    ".docx": _packaged(partial(_convert, "DocxConverter")),
    ".pptx": _packaged(partial(_convert, "PptxConverter")),
    ".xlsx": _packaged(_workbook),
    ".epub": _packaged(partial(_convert, "EpubConverter")),
}
