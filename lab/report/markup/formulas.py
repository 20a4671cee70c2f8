"""TeX formulas in an answer: finding them before Markdown can alter them, and typesetting them as MathML."""

import re
from collections.abc import Callable
from contextlib import suppress
from html import escape, unescape
from xml.etree.ElementTree import Element

LONGEST_TYPESET = 2000  # characters; a longer formula is shown as it was written

_CODE_OR_FORMULA = re.compile(
    r"""
      (?P<fence>```+|~~~+)[^`\n]*\n.*?(?:(?P=fence)|\Z) | (?P<ticks>`+)[^\n]{1,2000}?(?P=ticks) | \\\$
    | \$\$(?P<display>.{1,5000}?)\$\$
    | \\\[(?P<bracketed>.{1,5000}?)\\\]
    | (?P<environment>\\begin\{(?P<name>[A-Za-z*]{1,30})\}.{1,5000}?\\end\{(?P=name)\})
    | \\\((?P<parenthesised>.{1,5000}?)\\\)
    | (?<![0-9A-Za-z])\$
      (?= [^\s$](?:[^$\n]{0,500}[^\s$])?\$ | [^$\n]{0,200}[\\^_=] )  # "$5 or $" holds prices, and no formula
      (?P<inline>(?:\\[^\n]|[^\\$`\n]){1,500}+)
      \$(?!\d)
    """,
    re.VERBOSE | re.DOTALL,
)
_DEFINES_A_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|[egx]?def|let|DeclareMathOperator)(?![a-z])")
# A browser shows anything else as if it were not there, so that \cancel{3} would be a plain 3.
_ELEMENTS = re.compile(
    "math|m(i|n|o|text|space|row|style|frac|sqrt|root|sub|sup|subsup|under|over|underover|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "display(style)?|mathvariant|stretchy|fence|form|accent(under)?|largeop|movablelimits|linethickness|notation"
    "|columnalign|scriptlevel|[lr]space|m(in|ax)size"
)
_ONLY_LOOKS = re.compile("xmlns|(row|column)spacing|width|height|depth|math(color|size|background)|separator")
_LINES = re.compile(r"\\(begin|end)\{(?:align(?:ed|\*)?|split|eqnarray\*?)\}")
_WRAPPER = re.compile(r"\\(?:begin|end)\{(?:equation\*?|gather(?:ed|\*)?)\}")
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

    def as_written_in(self, text: str, spelt: Callable[[str], str] = str) -> str:
        """For those that turned out to be in code."""
        return _MARK.sub(lambda mark: spelt(self._found[mark[0]][0]) if mark[0] in self._found else mark[0], text)

    def _set_aside(self, found: re.Match[str]) -> str:
        if found.lastgroup in (None, "fence", "ticks") or len(self._found) == _MOST:
            return found[0]
        self._found[mark := chr(_FIRST_MARK + len(self._found))] = found
        return mark


def _typeset(found: re.Match[str]) -> str:
    """What cannot be typeset truly is shown as it was written."""
    from latex2mathml.commands import MATRICES
    from latex2mathml.converter import convert_to_element

    source = _WRAPPER.sub("", _LINES.sub(r"\\\1{align*}", found[str(found.lastgroup)])).strip()
    source = re.sub(r"(?<!\\)%", r"\\%", source)  # to TeX, the rest of "50% + 2" is a comment
    display = "inline" if found.lastgroup in ("inline", "parenthesised") else "block"
    # The library sets the words of any other environment, such as a proof, as letters with no spaces between them.
    is_mathematics = all(f"\\{name}" in MATRICES for name in re.findall(r"\\begin\{([^{}]*)", source))
    can_grow = _DEFINES_A_MACRO.search(source)  # without end
    if is_mathematics and not can_grow and len(source) <= LONGEST_TYPESET:
        for attempt in (source, rf"\begin{{matrix}}{source}\end{{matrix}}"):  # only a table can have several lines
            with suppress(Exception):  # the library has no common base for its errors
                return _as_html(convert_to_element(attempt, display=display))
    return f'<code class="text">{escape(found[0])}</code>'


def _as_html(element: Element) -> str:
    """The library's own output leaves the formula's text unescaped, and lets it set links and styles.

    It also passes on what it does not understand, such as a command or an &, as if that were a variable.
    """
    text, is_a_box = element.text or "", element.tag == "menclose" and element.get("notation") == "box"
    is_passed_on = "\\" in text or text == "&"
    lost = [name for name in element.attrib if not (_ATTRIBUTES.fullmatch(name) or _ONLY_LOOKS.fullmatch(name))]
    if is_passed_on or lost or (element.tag == "mfrac" and len(element) != 2):
        raise ValueError
    if not (is_a_box or _ELEMENTS.fullmatch(element.tag)):
        raise ValueError
    attributes = "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.items()
        if _ATTRIBUTES.fullmatch(name) or (name == "width" and _SHORT_SPACE.fullmatch(value))
    )
    return f"<{element.tag}{attributes}>{escape(unescape(text))}{''.join(map(_as_html, element))}</{element.tag}>"
