"""A Word file. What Word only works out when it shows a page is first written into the text, for the converter."""

import io
import re
import zipfile
from collections import defaultdict
from typing import Any

import cn2an
from lxml import etree

from rag.document_preprocess import markup

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_WRAPPERS = [f"{_W}{name}" for name in ("fldSimple", "customXml", "moveTo", "dir", "bdo")]  # the converter skips these
_STEMS = "甲乙丙丁戊己庚辛壬癸"
_ROMAN = dict(M=1000, CM=900, D=500, CD=400, C=100, XC=90, L=50, XL=40, X=10, IX=9, V=5, IV=4, I=1)  # noqa: C408


def word_text(data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as given, zipfile.ZipFile(mended := io.BytesIO(), "w") as written:

        def part(name: str) -> Any:
            xml = given.read(name) if name in given.namelist() else b"<none/>"
            return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))

        numbering = _Numbering(part("word/numbering.xml"), part("word/styles.xml"))
        comments = {one.get(f"{_W}id"): one for one in part("word/comments.xml").iter(f"{_W}comment")}
        for name in given.namelist():
            xml = _mended(part(name), numbering, comments) if _BODY.fullmatch(name) else given.read(name)
            written.writestr(name, xml)
        names = sorted(filter(_MARGIN.fullmatch, given.namelist()), key=lambda name: ("footer" in name, name))
        texts = dict.fromkeys(_words(part(name)) for name in names)
    margins = [text for text in texts if re.search(r"[^\W\d]|\d{4}", text)]  # a bare page number says nothing
    return "\n\n".join([*margins, markup.convert("DocxConverter", mended.getvalue())])


def _mended(body: Any, numbering: "_Numbering", comments: dict[str, Any]) -> bytes:
    etree.strip_tags(body, *_WRAPPERS)
    _spell_out(body)
    for reference in list(body.iter(f"{_W}commentReference")):
        if (comment := comments.get(reference.get(f"{_W}id"))) is not None:
            reference.getparent().replace(reference, _text(f" [{comment.get(f'{_W}author', '')}: {_words(comment)}]"))
    for paragraph in body.iter(f"{_W}p"):
        is_deleted = paragraph.find(f"{_W}pPr/{_W}rPr/{_W}del") is not None
        if not is_deleted and (label := numbering.next_label(paragraph)):
            _write_label(paragraph, label)
    return bytes(etree.tostring(body, encoding="utf-8"))


def _spell_out(part: Any) -> None:
    """Marks that show as a gap or as text, but that the converter drops."""
    for mark in list(part.iter(*(_W + name for name in ("br", "cr", "ptab", "noBreakHyphen", "ruby", "ddList")))):
        name = mark.tag.removeprefix(_W)
        if name == "ruby":  # the characters, without the pinyin above them
            mark.addnext(_text("".join(one.text or "" for one in mark.iterfind(f"{_W}rubyBase//{_W}t"))))
            mark.getparent().remove(mark)
        elif name == "ddList":
            choices = [one.get(f"{_W}val") for one in mark.iter(f"{_W}listEntry")]
            for run in list(mark.iterancestors(f"{_W}r"))[:1]:
                run.append(_text("".join(choices[int(_value(mark, "result") or 0) :][:1])))
        elif name != "br" or mark.get(f"{_W}type") in ("page", "column"):
            mark.getparent().replace(mark, _text("-" if name == "noBreakHyphen" else " "))


def _write_label(paragraph: Any, label: str) -> None:
    """It becomes text, and the list is switched off. As a Markdown list, it would start at 1 after every gap."""
    properties = paragraph.find(f"{_W}pPr")
    etree.strip_elements(properties, f"{_W}numPr")
    no_list = etree.SubElement(properties, f"{_W}numPr")
    for name in ("ilvl", "numId"):
        etree.SubElement(no_list, f"{_W}{name}", {f"{_W}val": "0"})
    (run := etree.Element(f"{_W}r")).append(_text(f"{label} "))
    properties.addnext(run)


def _text(words: str) -> Any:
    element = etree.Element(f"{_W}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
    element.text = words
    return element


def _words(part: Any) -> str:
    _spell_out(part)
    lines = (
        "".join(run.text or " " for run in one.iter(f"{_W}t", f"{_W}tab", f"{_W}br")) for one in part.iter(f"{_W}p")
    )
    return " ".join(" ".join(dict.fromkeys(lines)).split())


def _value(element: Any, *path: str) -> str | None:
    found = None if element is None else element.find("/".join(_W + name for name in path))
    return None if found is None else str(found.get(f"{_W}val"))


class _Numbering:
    """Lists that share a definition share its counters, unless one of them says where it starts."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._definitions = {one.get(f"{_W}abstractNumId"): one for one in numbering.iter(f"{_W}abstractNum")}
        self._lists = {one.get(f"{_W}numId"): one for one in numbering.iter(f"{_W}num")}
        self._styles = {one.get(f"{_W}styleId"): one for one in styles.iter(f"{_W}style")}
        self._counters = defaultdict[str | None, dict[int, int]](dict)
        self._begun: set[tuple[str | None, int]] = set()

    def next_label(self, paragraph: Any) -> str:
        """Such as "2.1" or "第三条". Empty for a bullet, or for a paragraph that is in no list."""
        list_id, depth = self._inherited(paragraph, "numId"), int(self._inherited(paragraph, "ilvl") or 0)
        if (numbered := self._lists.get(list_id)) is None or (level := self._level(numbered, depth)) is None:
            return ""
        counters = self._counters[_value(numbered, "abstractNumId")]
        restart = _value(numbered, f"lvlOverride[@{_W}ilvl='{depth}']", "startOverride")
        if restart and (list_id, depth) not in self._begun:
            counters[depth] = int(restart)
        else:
            counters[depth] = counters[depth] + 1 if depth in counters else int(_value(level, "start") or 1)
        self._begun.add((list_id, depth))
        for deeper in [one for one in counters if one > depth]:
            del counters[deeper]

        def number(mark: re.Match[str]) -> str:
            shown = self._level(numbered, at := int(mark[1]) - 1)
            form = "decimal" if level.find(f"{_W}isLgl") is not None else _value(shown, "numFmt")
            return _spelled(counters.get(at, int(_value(shown, "start") or 1)), form or "decimal")

        is_bullet, pattern = _value(level, "numFmt") == "bullet", _value(level, "lvlText")
        return "" if is_bullet else re.sub(r"%(\d)", number, f"%{depth + 1}." if pattern is None else pattern)

    def _inherited(self, paragraph: Any, name: str) -> str | None:
        owner, style = paragraph, _value(paragraph, "pPr", "pStyle")
        for _ in range(10):  # styles may be based on each other in a circle
            if found := _value(owner, "pPr", "numPr", name):
                return found
            owner = self._styles.get(style)
            style = _value(owner, "basedOn")
        return None

    def _level(self, numbered: Any, depth: int) -> Any:
        definition = self._definitions.get(_value(numbered, "abstractNumId"))
        style = self._styles.get(_value(definition, "numStyleLink"))
        if (linked := self._lists.get(_value(style, "pPr", "numPr", "numId"))) is not None:
            definition = self._definitions.get(_value(linked, "abstractNumId"))
        found = (one.find(f".//{_W}lvl[@{_W}ilvl='{depth}']") for one in (numbered, definition) if one is not None)
        return next((level for level in found if level is not None), None)


def _spelled(number: int, form: str) -> str:
    if not 0 < number < 4000:
        return str(number)
    if form.endswith("Letter"):
        spelled = chr(ord("A") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman"):
        spelled = ""
        for letters, worth in _ROMAN.items():
            spelled, number = spelled + letters * (number // worth), number % worth
    elif form == "ideographTraditional" and number <= len(_STEMS):
        spelled = _STEMS[number - 1]
    elif form.startswith(("chinese", "taiwanese", "japanese", "ideograph")):
        spelled = str(cn2an.an2cn(number, "up" if "Legal" in form else "low"))
    else:
        spelled = "" if form == "none" else str(number).zfill(2 if form == "decimalZero" else 1)
    return spelled.lower() if form.startswith("lower") else spelled
