"""TeX formulas in an answer: finding them before Markdown can alter them, and typesetting them as MathML."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

LONGEST_TYPESET = 2000  # characters; a longer formula is shown as it was written

_CODE_OR_FORMULA = re.compile(
    r"""
      (?P<fence>```+|~~~+)[^`\n]*\n.*?(?:(?P=fence)|\Z) | (?P<ticks>`+)[^\n]{1,2000}?(?P=ticks) | \\\$
    | \$\$(?P<display>.{1,5000}?)\$\$
    | \\\[(?P<bracketed>.{1,5000}?)\\\]
    | \\\((?P<parenthesised>.{1,5000}?)\\\)
    | (?<![0-9A-Za-z])\$(?P<inline>[^\s$`](?:[^$`\n]{0,500}[^\s$`\\])? | [^$`\n]{0,200}?[\\^_=][^$`\n]{0,200})\$(?!\d)
    """,
    re.VERBOSE | re.DOTALL,
)
_DEFINES_A_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|[egx]?def|let|DeclareMathOperator)(?![a-z])")
_ATTRIBUTES = re.compile(
    "display(style)?|mathvariant|stretchy|fence|form|accent(under)?|largeop|movablelimits|linethickness|notation"
    "|columnalign|scriptlevel|[lr]space|m(in|ax)size"
)
_SHORT_SPACE = re.compile(r"-?[0-2]?(\.\d+)?em")
_FIRST_MARK, _MOST = 0xF0000, 10_000  # characters for private use, each of which stands for one formula
_MARK = re.compile(f"[{chr(_FIRST_MARK)}-{chr(_FIRST_MARK + _MOST)}]")


class Formulas:
    """`text` has one character in place of each formula."""

    def __init__(self, text: str) -> None:
        self._found: dict[str, re.Match[str]] = {}
        self.text = _CODE_OR_FORMULA.sub(self._set_aside, _MARK.sub("\N{REPLACEMENT CHARACTER}", text))

    def typeset_in(self, html: str) -> str:
        return _MARK.sub(lambda mark: _typeset(self._found[mark[0]]) if mark[0] in self._found else mark[0], html)

    def as_written_in(self, html: str) -> str:
        """For those that turned out to be in code."""
        return _MARK.sub(lambda mark: escape(self._found[mark[0]][0]) if mark[0] in self._found else mark[0], html)

    def _set_aside(self, found: re.Match[str]) -> str:
        if found.lastgroup in (None, "fence", "ticks") or len(self._found) == _MOST:
            return found[0]
        self._found[mark := chr(_FIRST_MARK + len(self._found))] = found
        return mark


def _typeset(found: re.Match[str]) -> str:
    source = found[str(found.lastgroup)].strip()
    display = "block" if found.lastgroup in ("display", "bracketed") else "inline"
    try:
        if len(source) <= LONGEST_TYPESET and not _DEFINES_A_MACRO.search(source):  # a macro can grow without end
            return _as_html(convert_to_element(source, display=display))
    except Exception:  # the library has no common base for its errors
        pass
    return f'<code class="text">{escape(found[0])}</code>'


def _as_html(element: Element) -> str:
    """The library's own output leaves the formula's text unescaped, and lets it set links and styles."""
    attributes = "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.items()
        if _ATTRIBUTES.fullmatch(name) or (name == "width" and _SHORT_SPACE.fullmatch(value))
    )
    inside = escape(unescape(element.text or "")) + "".join(map(_as_html, element))
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"
