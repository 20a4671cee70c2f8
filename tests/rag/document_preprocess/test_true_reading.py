"""What a person sees in a file is what is read from it, or else a warning says what is left out."""

import io
import json
from datetime import datetime, time
from pathlib import Path

import openpyxl
import pytest
from PIL import Image, ImageDraw, ImageFont

from database.terms import terms
from rag.document_preprocess import ocr
from rag.document_preprocess.document_parser import parse
from rag.document_preprocess.pages import Unreadable
from rag.indexing import what_was_left_out
from tests.support import documents

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
NO_UNICODE = (
    "/Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 "
    "/BaseFont /X /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>]"
)
needs_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="it needs the ocr extra")


def text_of(data, suffix):
    return "\n".join(page.text for page in parse(data if isinstance(data, bytes) else data.encode(), suffix))


def word(body, media=None, **parts):
    members = {f"word/{name}.xml": f"<w:{name} {NAMESPACE}>{xml}</w:{name}>" for name, xml in parts.items()}
    members["word/document.xml"] = f"<w:document {NAMESPACE}><w:body>{body}</w:body></w:document>"
    return documents.archive(members | ({"word/media/image1.png": media} if media else {}))


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def test_word_fields_comments_and_headers_are_read():
    body = f'<w:p>{run("The deposit is ")}<w:fldSimple w:instr="REF a">{run("450 euros")}</w:fldSimple>'
    body += '<w:r><w:commentReference w:id="7"/></w:r></w:p>'
    comment = f'<w:comment w:id="7" w:author="Reviewer">{paragraph("Too high?")}</w:comment>'
    data = word(body, comments=comment, header1=paragraph("Draft lease"), footer1=paragraph("3"))
    assert text_of(data, ".docx") == "Draft lease\n\nThe deposit is 450 euros [Reviewer: Too high?]"


def test_word_keeps_gaps_hyphens_and_the_characters_under_pinyin():
    ruby = f"<w:r><w:ruby><w:rt>{run('hàn')}</w:rt><w:rubyBase>{run('汉')}</w:rubyBase></w:ruby></w:r>"
    body = f'<w:p>{run("10")}<w:r><w:br w:type="page"/></w:r>{run("20")}<w:r><w:cr/></w:r>{ruby}{run("字")}</w:p>'
    header = f"<w:p>{run('Room 12')}<w:r><w:br/></w:r>{run('3')}<w:r><w:noBreakHyphen/></w:r>{run('B')}</w:p>"
    assert text_of(word(body, header1=header), ".docx") == "Room 12 3-B\n\n10 20 汉字"


def test_word_clauses_have_the_numbers_that_word_shows():
    def level(depth, form, text):
        return (
            f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        )

    def listed(number, depth=0):
        return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'

    levels = level(0, "decimal", "%1.") + level(1, "lowerRoman", "%1(%2)"), level(0, "chineseCounting", "第%1条")
    numbering = "".join(f'<w:abstractNum w:abstractNumId="{n}">{xml}</w:abstractNum>' for n, xml in enumerate(levels))
    anew = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    for number, (definition, override) in enumerate([(0, ""), (1, ""), (0, anew)], 1):
        numbering += f'<w:num w:numId="{number}"><w:abstractNumId w:val="{definition}"/>{override}</w:num>'
    style = (
        f'<w:style w:type="paragraph" w:styleId="Clause"><w:name w:val="Clause"/><w:pPr>{listed(2)}</w:pPr></w:style>'
    )
    clause = '<w:pStyle w:val="Clause"/>'
    forms = [listed(1), "", listed(1), listed(1, 1), listed(1, 1), "", listed(1), clause, clause, listed(3)]
    data = word("".join(paragraph("x", form) for form in forms), numbering=numbering, styles=style)
    labels = [line.removesuffix("x").strip() for line in text_of(data, ".docx").split("\n\n")]
    assert labels == ["1.", "", "2.", "2(i)", "2(ii)", "", "3.", "第一条", "第二条", "9."]


def workbook(fill):
    book = openpyxl.Workbook()
    fill(book.active)
    book.save(saved := io.BytesIO())
    return text_of(saved.getvalue(), ".xlsx")


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (0.075, "0.0%_);(0.0%)", "7.5%"),
        (-0.075, "0.0%_);(0.0%)", "(7.5%)"),
        (0.075, r"0.0\ %", "7.5 %"),
        (1234.5, '_("$"* #,##0.00_)', "$1,234.50"),
        (1200, "[$¥-804]#,##0", "¥1,200"),
        (1.5, "# ?/?", "1.5"),
        (0.5, "#.##", "0.50"),
        (5, '0" kg"', "5 kg"),
        (0, '[=1]"Yes";[=0]"No"', "No"),
        (0, '"Yes";;"No"', "No"),
        (1500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "1.5K"),
        (-5, "#,##0;[Red]#,##0", "-5"),
        (-5, "0.0", "-5.0"),
        (12, 'General" kg"', "12 kg"),
        (0.1 + 0.2, "General", "0.3"),
        (13800138000, "General", "13800138000"),
        (datetime(2024, 3, 5), 'yyyy"年"m"月"d"日"', "2024-03-05"),
        (datetime(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (time(14, 5), "h:mm AM/PM", "14:05:00"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, form, shown):
    assert f"| {shown} |" in workbook(lambda sheet: setattr(sheet.cell(1, 1, value), "number_format", form))


def test_a_chinese_date_is_read_and_a_formula_without_a_value_is_warned_of():
    book = openpyxl.Workbook()
    book.active.append([45355, "=1+1"])
    book.active["A1"].number_format = "0"
    book.active["A1"]._style.numFmtId = 31  # a number that the file names but does not spell out
    book.save(saved := io.BytesIO())
    (page,) = parse(saved.getvalue(), ".xlsx")
    assert ("2024-03-04" in page.text, "without their values" in page.left_out) == (True, True)


def test_a_merged_cell_is_in_each_of_its_rows_and_a_title_is_written_once():
    def fill(sheet):
        for row in (["Prices"], ["Room", "Day", "Night"], ["A", 30, 40], [None, "closed"]):
            sheet.append(row)
        for cells in ("A1:C1", "A3:A4", "B4:C4"):
            sheet.merge_cells(cells)

    text = workbook(fill)
    assert (text.count("Prices"), text.endswith("| A | 30 | 40 |\n| A | closed | closed |")) == (1, True)


def test_a_font_with_no_unicode_map_is_left_out_with_a_warning(without_ocr):
    note = "<< /Subtype /FreeText /Contents (A note.) >>"
    pages = parse(documents.pdf("\\0007\\000K\\000H", font=NO_UNICODE, notes=note), ".pdf")
    assert (pages[0].text, "a.pdf, page 1: a font" in what_was_left_out("a.pdf", pages)[0]) == ("A note.", True)
    with pytest.raises(Unreadable, match=r"a font.*\[ocr\]"):
        parse(documents.pdf("\\0007\\000K\\000H", font=NO_UNICODE), ".pdf")


def test_the_values_of_a_form_are_read():
    fields = [
        "/T (Name) /V (Ada)",
        "/Parent << /TU (City) /V <FEFF621090FD> >>",
        "/T (Agreed) /V /Yes",
        "/T (No) /V /Off",
    ]
    data = documents.pdf("Form", notes=" ".join(f"<< /Subtype /Widget {field} >>" for field in fields))
    assert text_of(data, ".pdf") == "Form\nName: Ada\nCity: 成都\nAgreed: Yes"


def test_broken_words_and_look_alike_characters_are_found():
    page = text_of(documents.pdf("Claim a reim-) Tj 0 -14 Td (bursement, as is well-) Tj 0 -14 Td (known."), ".pdf")
    assert set(terms("reimbursement known")) <= set(terms(page))
    assert terms("\u2ed3\u2f2f \u2ed4\u2f1d \u2fad\u2f2d") == terms("长工 门口 青山")


def test_a_saved_page_keeps_its_own_text_and_loses_its_menus_and_addresses():
    menu = "".join(f'<li><a href="http://h/{word}">{word}</a>' for word in ("Home", "News", "Shop"))
    page = f"""<header><h1>Rules</h1>Sign in</header><div><ul>{menu}</ul></div><nav>Back</nav>
        <p>Read <a href="http://h/long/address" title="t">the lease</a>.</p><p hidden>No.</p>
        <article><ul>{menu}</ul><footer>By the board</footer></article><footer>Cookies</footer>"""
    assert text_of(page, ".html") == "# Rules\n\nRead the lease.\n\n* Home\n* News\n* Shop\n\nBy the board"
    assert text_of("<div>Offers</div><main><p>Text.</p></main>", ".html") == "Text."
    assert "books:\n\n* Home" in text_of(f"<p>Read these books:</p><ul>{menu}</ul>", ".html")
    assert "main part" in parse(f"<p>{'Prose. ' * 40}</p><main>Text.</main>".encode(), ".html")[0].left_out


@pytest.mark.parametrize(("declared", "saved"), [("windows-1251", "cp1251"), ("koi8-r", "koi8-r"), ("gbk", "utf-8")])
def test_a_declared_encoding_counts_unless_the_file_is_unicode(declared, saved):
    assert text_of(f'<meta charset="{declared}"><p>Да</p>'.encode(saved), ".html") == "Да"


@pytest.mark.parametrize(
    "rows",
    [
        ["note", "Bring a pen, paper", "Eat, drink"],
        ["amount", "1,200", "3,400"],
        ["tags", "a,b", "c", "d,e,f"],
        ["备注", "你好,世界", "买牛奶"],
        ["Hello, you", "Buy milk, eggs", "Go"],
    ],
)
def test_a_csv_of_one_column_keeps_its_commas(rows):
    assert text_of("\n".join(rows), ".csv").split("\n")[2:] == [f"| {row} |" for row in rows[1:]]


def test_notebook_outputs_and_cdata_are_read():
    outputs = [
        {"text": ["\x1b[1mloss 0.31\x1b[0m\n"]},
        {"data": {"text/plain": "ugly", "text/html": "<table><tr><td>a<tr><td>42</table>"}},
        {"ename": "KeyError", "evalue": "'x'"},
    ]
    text = text_of(json.dumps({"cells": [{"cell_type": "code", "source": "train()", "outputs": outputs}]}), ".ipynb")
    assert all(part in text for part in ("train()", "\nloss 0.31\n", "| 42 |", "KeyError: 'x'"))
    assert text_of(documents.epub("So <![CDATA[1 < 2]]>."), ".epub").endswith("So 1 < 2.")


def scan(text, kind, font=None):
    picture = Image.new("RGB", (900, 260), "white")
    ImageDraw.Draw(picture).text((30, 90), text, "black", font or ImageFont.load_default(44))
    picture.save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def test_without_the_extra_each_warning_names_it(without_ocr):
    with pytest.raises(Unreadable, match=r"scanned.*\[ocr\]"):
        parse(scan("Words", "PDF"), ".pdf")
    assert "[ocr]" in what_was_left_out("a", parse(word(paragraph("Text"), scan("Words", "PNG")), ".docx"))[0]


@needs_ocr
@pytest.mark.slow
def test_scans_and_pictures_are_read():
    english = "The deposit is 450 euros"
    assert text_of(scan(english, "PDF"), ".pdf") == text_of(scan(english, "JPEG"), ".jpg") == english
    assert text_of(word(paragraph("Text"), scan(english, "PNG")), ".docx") == f"Text\n\n# image1.png\n{english}"
    with pytest.raises(Unreadable, match="found none"):
        parse(scan("", "PNG"), ".png")


@needs_ocr
@pytest.mark.slow
@pytest.mark.parametrize("text", ["会员年费为168元", "會員年費為168元"])
def test_chinese_scans_are_read(text):
    font = next(Path("/usr/share/fonts").rglob("NotoSansCJK-Regular.*"), None) or pytest.skip(
        "there is no Chinese font"
    )
    assert terms(text_of(scan(text, "PDF", ImageFont.truetype(font, 44)), ".pdf")) == terms(text)


def test_one_chinese_sentence_in_gbk_is_read_and_the_encoding_is_named(cli, docs, encoders, configure):
    configure(PLAYGROUND_LANG="zh-Hans")
    docs.write("notes.txt", ("The meeting is on Monday, in the small room. " * 20 + "结尾的密码是蓝色。").encode("gbk"))
    assert "gb" in (indexed := cli("rag", "index", docs)).stdout.lower() + indexed.stderr.lower()
    assert "结尾的密码是蓝色" in json.loads(cli("rag", "search", "密码", "--json").stdout)["results"][0]["text"]
