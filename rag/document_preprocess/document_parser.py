"""A file's text as Markdown: the reader for each kind, and the limits of all. Nothing here uses the network."""

import io
import json
import logging
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from pkgutil import resolve_name
from typing import Any

from rag.document_preprocess import ocr
from rag.document_preprocess.pages import Empty, Page, Unreadable, damaged, encrypted, too_large
from rag.document_preprocess.sheets import csv_table, left_out_of_workbook, workbook_tables
from runtime.i18n import t
from runtime.text.decoding import decode, encoding_of
from runtime.text.strings import well_formed

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_CHARACTERS = 5_000_000
MAX_PICTURES = 50  # that are read in one Office file
_LARGE_PICTURE = 500 * 300  # pixels; a smaller one is a logo or an icon
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f\ue000-\uf8ff\ufffd]")
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def reader_version() -> int:
    """A document that was read by a lower version is read again. Raise it when a reader learns to read more."""
    return 30 + ocr.is_installed()


def is_supported(path: PurePath) -> bool:
    return (suffix := path.suffix.lower()) in _READERS and (suffix not in ocr.PICTURES or ocr.is_installed())


def require_supported(path: PurePath) -> None:
    if path.suffix.lower() in ocr.PICTURES and not is_supported(path):
        raise Unreadable(ocr.how_to_install())
    if not is_supported(path):
        raise Unreadable(t("this kind of file is not supported; save it as PDF, DOCX, PPTX, XLSX or text"))


def read_file(path: Path) -> bytes:
    require_supported(path)
    try:
        if not path.is_file():
            raise Unreadable(t("it is not a regular file"))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large(f"{MAX_FILE_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(t("it cannot be opened ({reason})", reason=error.strerror)) from None


def parse(data: bytes, suffix: str) -> list[Page]:
    """Raises `Unreadable` for a file that is scanned, encrypted, damaged, empty or too large."""
    return _read(data, _READERS[suffix.lower()])


def whole_page(html: str) -> str:
    """With its menus and links, which the knowledge base leaves out but an agent may want to follow."""
    return _read(html.encode(), partial(_reader("markup:convert"), "HtmlConverter"))[0].text


def _read(data: bytes, reader: Callable[[bytes], str | list[Page]]) -> list[Page]:
    if not data:
        raise Empty
    for library in ("pdfminer", "pdfplumber"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module=r"bs4|openpyxl|PIL|pptx|markitdown|rag\.|pypdfium2")
    try:
        parsed = reader(data)
    except Unreadable:
        raise
    except Exception as error:  # each format's library fails in its own way
        raise damaged(error) from None
    pages = [Page(parsed)] if isinstance(parsed, str) else parsed
    if sum(len(page.text) for page in pages) > MAX_CHARACTERS:
        raise _too_much_text()
    if not any(re.search(r"\w", page.text) for page in pages):
        raise Empty
    return [replace(page, text=well_formed(page.text).replace("\0", "").strip()) for page in pages]


def _too_much_text() -> Unreadable:
    return too_large(t("{limit} characters", limit=f"{MAX_CHARACTERS:,}"))


def _text(data: bytes, declared: str | None = None) -> str:
    """Decoded here, because MarkItDown guesses from the start of a file, and wrongly for short Chinese text."""
    text = decode(data, declared).rstrip("\0\x1a")
    if len(_NOT_TEXT.findall(text)) > max(2, len(text) // 20):
        raise Unreadable(t("it is damaged, or is not text; save it again as UTF-8"))
    return text


def guessed_encoding(data: bytes, suffix: str) -> str:
    """That of a text file which is not Unicode, since such a guess can be wrong. Otherwise empty."""
    if (suffix := suffix.lower()) in (".pdf", ".docx", ".pptx", ".xlsx", ".epub", *ocr.PICTURES):
        return ""
    found = encoding_of(data, _reader("web_page:declared_encoding")(data) if _READERS[suffix] is _web_page else None)
    return "" if found.startswith("utf") else found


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


def _packaged(convert: Callable[[bytes], str]) -> Callable[[bytes], list[Page]]:
    def read(data: bytes) -> list[Page]:
        if data.startswith(_OLE_SIGNATURE):
            if "Encrypt".encode("utf-16-le") in data:
                raise encrypted()
            raise Unreadable(t("it is encrypted or in an old Office format; save a plain copy in the current one"))
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise too_large(t("{limit} MB unpacked", limit=MAX_UNPACKED_BYTES // 10**6))
            if any(m.flag_bits & 1 or m.filename in ("META-INF/rights.xml", "META-INF/sinf.xml") for m in members):
                raise encrypted()
            return _with_pictures(convert(data), archive)

    return read


def _with_pictures(text: str, archive: zipfile.ZipFile) -> list[Page]:
    """The words in pictures come last, each picture's under its name, so that no other part is cited for them."""
    names = [name for name in archive.namelist() if "/media/" in name and _is_large(archive.read(name))]
    unread, left_out = set(names), left_out_of_workbook(archive)
    for name in names[: MAX_PICTURES * ocr.is_installed()]:
        with suppress(OSError, ValueError, Unreadable):  # one broken picture does not spoil the file
            words = "\n".join(page.text for page in ocr.picture_pages(archive.read(name)))
            text += f"\n\n# {PurePath(name).name}\n{words}" * bool(words)
            unread.remove(name)
    if not text.strip() and any("/media/" in name for name in archive.namelist()):
        raise ocr.no_text()
    if unread:
        too_many = t("they are damaged, or more than {limit}", limit=MAX_PICTURES)
        advice = too_many if ocr.is_installed() else ocr.how_to_install()
        left_out.append(t("any text in its pictures is left out; {advice}", advice=advice))
    if any("afchunk" in name.lower() for name in archive.namelist()):
        left_out.append(t("an embedded document is left out; open it in Word and save it"))
    return [Page(text, left_out="; ".join(left_out))]


def _is_large(picture: bytes) -> bool:
    from PIL import Image

    with suppress(Exception), Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "BMP", "TIFF")) as opened:
        return _LARGE_PICTURE <= opened.width * opened.height <= ocr.MAX_PIXELS
    return False


def _picture(data: bytes) -> list[Page]:
    pages = ocr.picture_pages(data)
    if not any(page.text for page in pages):
        raise ocr.no_text()
    return pages


def _reader(name: str) -> Callable[..., Any]:
    """MarkItDown takes over a second to import, and most commands never need it."""
    return lambda *given: resolve_name(f"rag.document_preprocess.{name}")(*given)


def _web_page(data: bytes) -> list[Page]:
    return list(_reader("markup:web_page")(_text(data, _reader("web_page:declared_encoding")(data))))


_READERS: dict[str, Callable[[bytes], str | list[Page]]] = {
    **dict.fromkeys((".md", ".markdown", ".txt", ".text", ".rst", ".log"), _text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _web_page),
    **dict.fromkeys(ocr.PICTURES, _picture),
    **dict.fromkeys((".csv", ".tsv"), lambda data: _joined(csv_table(_text(data)))),
    ".json": lambda data: _readable_json(_text(data), indent=1),
    ".jsonl": lambda data: _joined(_readable_json(line) if "\\u" in line else line for line in _text(data).split("\n")),
    ".ipynb": lambda data: _reader("notebook:notebook_text")(_text(data)),
    ".pdf": _reader("pdf:pdf_pages"),
    ".docx": _packaged(_reader("word:word_text")),
    ".pptx": _packaged(_reader("markup:slides")),
    ".xlsx": _packaged(lambda data: _joined(workbook_tables(data))),
    ".epub": _packaged(partial(_reader("markup:convert"), "EpubConverter")),
}
