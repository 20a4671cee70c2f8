"""MarkItDown's converters, with the HTML put in order first. Word files and e-books pass through HTML too."""

import io
import os
import re
from collections import deque
from html import escape
from typing import Any, BinaryIO

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # MarkItDown imports onnxruntime

from bs4 import BeautifulSoup, Tag
from markitdown import DocumentConverterResult, StreamInfo, converters

from rag.document_preprocess.pages import Page
from rag.document_preprocess.web_page import keep_main_text

# Text in XHTML, which an HTML parser takes for a comment.
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[).)*?)\]\]>", re.DOTALL)
_MOST_REPEATED_CELLS = 100_000
_LONGEST_REPEATED_TEXT = 200


def convert(converter: str, data: bytes) -> str:
    """The converter is chosen by the caller. MarkItDown would pass a damaged file off as plain text."""
    chosen = _TidyHtml() if converter == "HtmlConverter" else getattr(converters, converter)()
    if hasattr(chosen, "_html_converter"):
        chosen._html_converter = _TidyHtml()
    return str(chosen.convert(io.BytesIO(data), StreamInfo(charset="utf-8")).markdown).replace("\r\n", "\n")


def web_page(html: str) -> list[Page]:
    converter = _TidyHtml(is_web_page=True)
    return [Page(converter.convert_string(html).markdown, left_out=converter.left_out)]


def slides(data: bytes) -> str:
    """Each slide starts with a heading, or its text would be cited under the slide before."""
    parts = re.split(r"<!-- Slide number: (\d+) -->\n?", convert("PptxConverter", data).replace("\v", " "))
    texts = {
        number: re.sub(r"!\[(?:\S*\.\w+|([^]]*))\]\(\w+\.jpg\)", r"\1", text).strip()
        for number, text in zip(parts[1::2], parts[2::2], strict=True)
    }
    return "\n\n".join(
        text if text.startswith("# ") else f"# {number}\n{text}" for number, text in texts.items() if text
    )


class _TidyHtml(converters.HtmlConverter):
    def __init__(self, *, is_web_page: bool = False) -> None:
        self._is_web_page, self.left_out = is_web_page, ""

    def convert(self, file_stream: BinaryIO, stream_info: StreamInfo, **options: Any) -> DocumentConverterResult:
        # As in a browser, end tags may be left out, and the page goes on after an early </body>.
        html = re.sub("(?i)</(body|html)>", "", file_stream.read().decode(errors="replace"))
        html = _CDATA.sub(lambda section: escape(section[1]), html)
        soup = BeautifulSoup(html.encode(), "lxml", from_encoding="utf-8")
        if self._is_web_page:
            self.left_out = keep_main_text(soup)
        for raised in soup("sup"):
            is_numerator = str(raised.next_sibling).startswith(("/", "⁄"))
            if re.match(r"[-−+]?\d|[nx]$", raised.get_text()) and not is_numerator:  # 10⁶ must not become 106
                raised.insert(0, "^")
            elif is_numerator and str(raised.previous_sibling)[-1:].isdigit():  # nor 1½ become 11/2
                raised.insert_before(" ")
        for picture in soup("img", src=re.compile("^data:")):
            picture.replace_with(str(picture.get("alt") or ""))
        for table in soup("table"):
            _repeat_merged_cells(soup, table)
        return super().convert(io.BytesIO(soup.encode()), stream_info, table_infer_header=True, **options)


def _repeat_merged_cells(soup: BeautifulSoup, table: Tag) -> None:
    """Markdown has no cell that spans rows, and without it the later rows would slip under the wrong columns."""
    spans: dict[tuple[int, int], Tag] = {}  # by row and column: the cell above that reaches down to there
    rows = [row for row in table("tr") if row.find_parent("table") is table]
    for number, row in enumerate(rows):
        own, column = deque(row(["td", "th"], recursive=False)), 0
        while own or (number, column) in spans:
            if above := spans.get((number, column)):
                text = above.get_text(" ", strip=True)[:_LONGEST_REPEATED_TEXT]
                cell = soup.new_tag("td", string=text, colspan=str(_span(above, "colspan")))
            else:
                cell = own.popleft()
                below = range(number + 1, min(number + _span(cell, "rowspan"), len(rows)))
                if len(spans) < _MOST_REPEATED_CELLS:
                    spans |= {(later, column): cell for later in below}
            row.append(cell)  # this moves a cell of its own, so they all end up in order
            column += _span(cell, "colspan")


def _span(cell: Tag, name: str) -> int:
    written = str(cell.get(name, "")).strip()
    return int(written) if re.fullmatch(r"[1-9][0-9]{0,4}", written) else 1
