import io
import json
from datetime import date

import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm.tokens import estimate
from rag.document_preprocess import document_parser
from rag.document_preprocess.document_parser import parse
from rag.document_preprocess.pages import Page, Unreadable
from rag.document_preprocess.text_splitter import PASSAGE_TOKENS, split_document
from runtime.text.chunking import split
from tests.support import documents

WORDS = "退款 policy"
FORMATS = {
    ".DOCX": documents.docx,
    ".pptx": documents.pptx,
    ".xlsx": documents.xlsx,
    ".epub": documents.epub,
    ".html": lambda text: f"<meta charset=gbk><script>no</script><p>{text}</p>".encode("gbk"),
    ".csv": lambda text: f'sep=;\r\nname;note\r\n\r\n"{text}";1,5\r\n'.encode("utf-16"),
    ".json": lambda text: json.dumps({"note": text}).encode("utf-8-sig"),
    ".ipynb": lambda text: json.dumps({"cells": [{"cell_type": "markdown", "source": [text]}]}).encode(),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_gives_its_text(suffix):
    [page] = parse(FORMATS[suffix](WORDS), suffix)
    assert WORDS in page.text
    assert "NaN" not in page.text


def test_a_pdf_keeps_its_page_numbers():
    assert parse(documents.pdf("one", "", "three"), ".pdf") == [Page("one", 1), Page("", 2), Page("three", 3)]


@pytest.mark.parametrize("opening", ["", "plain ASCII first\n" * 1000], ids=["short", "long opening"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("会议改到下午", "gbk"),
        ("會議改到下午", "gbk"),
        ("會議改到下午", "big5"),
        ("会議は午後です", "cp932"),
        ("회의는 오후로 바뀌었습니다", "cp949"),
        ("Встреча перенесена на вечер", "cp1251"),
        ("Schůzka se přesouvá na čtvrtek večer", "cp1250"),
        ("Zoë’s café – 5 €", "cp1252"),
        *(("会议 café\nline", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
    ],
)
def test_text_in_any_common_encoding(opening, text, encoding):
    saved = (opening + text).replace("\n", "\r\n").encode(encoding)
    assert parse(saved, ".txt") == [Page(opening + text)]


@pytest.mark.parametrize(
    ("data", "suffix", "cause"),
    [
        (documents.pdf("", ""), ".pdf", "no text"),
        (documents.pdf("secret", locked=True), ".pdf", "encrypted"),
        (b"just text", ".pdf", "damaged"),
        (documents.docx("text")[:-30], ".docx", "damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), ".xlsx", "encrypted"),
        (bytes(range(256)) * 9, ".txt", "not text"),
        (b"", ".md", "empty"),
        (b"\xef\xbb\xbf \r\n", ".md", "empty"),
        (documents.archive({"big": "0" * 200_000}), ".docx", "too large"),
    ],
    ids=range(9),
)
def test_an_unusable_file_gives_its_cause(data, suffix, cause, monkeypatch):
    monkeypatch.setattr(document_parser, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(Unreadable, match=cause):
        parse(data, suffix)


def test_a_chunk_knows_its_headings():
    text = "intro\n# A\n## B\nunder b\n```\n# a comment\n```\n## Empty\n# C\nunder c"
    chunks = split_document([Page(text)], estimate)
    assert [chunk.heading for chunk in chunks] == ["", "A > B", "A > Empty", "C"]
    assert "# a comment" in chunks[1].text


def test_chinese_is_cut_at_sentences_with_overlap():
    chunks = split_document([Page("".join(f"这是第{n}句话，没有空格。" for n in range(100)), 7)], estimate)
    assert all(c.text.endswith("。") and estimate(c.text) <= PASSAGE_TOKENS and c.page == 7 for c in chunks)
    assert chunks[1].text.partition("。")[0] in chunks[0].text


def test_every_part_of_a_table_has_its_column_names():
    table = "| city | people |\n| --- | --- |\n" + "".join(f"| town {n} | {n} |\n" for n in range(300))
    chunks = split_document([Page(table)], estimate)
    assert len(chunks) > 2
    assert all(chunk.text.count("| city | people |") == 1 for chunk in chunks)


@given(st.lists(st.sampled_from([*"。，.!\n\n  |", "\n\n", "word", "字" * 30, "x" * 200])), st.integers(8, 60))
def test_splitting_loses_nothing_and_every_piece_fits(parts, limit):
    text = "".join(parts)
    assert "".join("".join(split(text, limit, 0, estimate)).split()) == "".join(text.split())
    pieces = split(text, limit, limit // 3, estimate)
    assert all(0 < estimate(piece) <= limit and piece in text for piece in pieces)
    assert set("".join(pieces)) >= set("".join(text.split()))


def test_workbook_cells_are_kept_as_typed():
    assert "| x | NA | 00123 |" in parse(documents.xlsx("x"), ".xlsx")[0].text


MERGED = "<table><tr><td>Room<td>Size<td>Price<tr><td rowspan=2>A<td>big<td>30<tr><td>small<td>20</table>"


@pytest.mark.parametrize(
    ("text", "suffix", "expected"),
    [
        ("<p>10<sup>6</sup> on the 1<sup>st</sup></p>", ".html", "10^6 on the 1st"),
        (",v\nx,1\ny,2", ".csv", "|  | v |\n| --- | --- |\n| x | 1 |\n| y | 2 |"),
        ('a,b\n"x\ny" ,2', ".csv", "| a | b |\n| --- | --- |\n| x y | 2 |"),
        ("<body>before</body>after", ".html", "beforeafter"),
        (MERGED, ".html", "| Room | Size | Price |\n| --- | --- | --- |\n| A | big | 30 |\n| A | small | 20 |"),
        ("Prices\nitem,,cost\ntea,,3|4\n", ".csv", "Prices\n\n| item | cost |\n| --- | --- |\n| tea | 3\\|4 |"),
        ('a,b,c\tx\n"d,e,f\ty\ng,h,i\tz\n', ".tsv", '| a,b,c | x |\n| --- | --- |\n| "d,e,f | y |\n| g,h,i | z |'),
        ('{"a": "\\u9752"}\nplain', ".jsonl", '{"a": "青"}\nplain'),
    ],
)
def test_markup_keeps_the_meaning(text, suffix, expected):
    assert parse(text.encode(), suffix) == [Page(expected)]


def test_a_raised_number_in_word_stays_apart():
    raised = '10</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6'
    assert parse(documents.docx(raised), ".docx") == [Page("10^6")]


def test_a_sideways_page_is_read_in_words():
    turned = documents.pdf("The deposit is 150 dollars.").replace(
        b"/Parent 2 0 R /MediaBox", b"/Rotate 90    /MediaBox"
    )
    assert parse(turned, ".pdf") == [Page("The deposit is 150 dollars.", 1)]


def test_a_workbook_reads_as_it_is_shown():
    book = openpyxl.Workbook()
    for place, value, form in [("A1", 0.15, "0%"), ("B1", 123, "00000"), ("XFD1", date(2024, 3, 15), "d/m/yy")]:
        book.active[place], book.active[place].number_format = value, form
    book.save(saved := io.BytesIO())
    assert "| 15% | 00123 | 2024-03-15 |" in parse(saved.getvalue(), ".xlsx")[0].text


def test_a_slide_without_a_title_has_a_heading_of_its_own():
    deck = pptx.Presentation(io.BytesIO(documents.pptx("First")))
    deck.slides.add_slide(deck.slide_layouts[0]).placeholders[1].text = "on the second"
    deck.save(saved := io.BytesIO())
    assert [chunk.heading for chunk in split_document(parse(saved.getvalue(), ".pptx"), estimate)] == ["First", "2"]
