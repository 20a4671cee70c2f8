"""Small documents, made on the spot."""

import io
import zipfile


def pdf(*pages, locked=False, font="/Subtype /Type1 /BaseFont /Helvetica", notes=""):
    """One page for each text. An empty text gives a blank page."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< /Type /Font {font} >>",
    ]
    for text in pages:
        stream = f"BT /F 12 Tf 50 700 Td ({text}) Tj ET" if text else ""
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R "
            f"/Resources << /Font << /F 3 0 R >> >> /Annots [{notes}] >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, offsets = "%PDF-1.4\n", []
    for number, content in enumerate(objects, 1):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >> /ID [<01> <01>]"
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    trailer = f"<< /Size {len(objects) + 1} /Root 1 0 R {lock if locked else ''} >>"
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{table}"
    return f"{body}{index}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF".encode()


def archive(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return data.getvalue()


def docx(text):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f'<w:document xmlns:w="{namespace}"><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>'
    return archive({"word/document.xml": body})


def epub(text):
    return archive(
        {
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": '<package><manifest><item id="a" href="a.html"/></manifest><spine><itemref idref="a"/></spine>'
            "</package>",
            "a.html": f"<html><body><p>{text}</p></body></html>",
        }
    )


def xlsx(text):
    import openpyxl

    book = openpyxl.Workbook()
    for row in (["item", None, "note"], [text, "NA", "00123"]):
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def pptx(text):
    import pptx

    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = text
    deck.save(data := io.BytesIO())
    return data.getvalue()
