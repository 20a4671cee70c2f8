"""An answer's Markdown as HTML. HTML in it stays text, and it can show no picture, which would call another server."""

import re
from collections.abc import Collection, Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from lab.report.markup.code import code_block
from lab.report.markup.formulas import Formulas
from runtime.secrets import safe
from runtime.text.citations import CITATION

_OPERATOR = re.compile(r"(?<=[0-9A-Za-z)])\*{1,2}(?=[0-9A-Za-z(])")
_BOLD = re.compile(r"\*\*([^*\s][^*\n]{0,200})\*\*")
_WHOLE_BOLD = re.compile(rf"(?<![0-9A-Za-z)]){_BOLD.pattern}")
_CHINESE_PUNCTUATION = "，。：；！？、（）《》「」【】“”"


def to_html(text: str, citations: Collection[int] = ()) -> Markup:
    """Each of `citations` becomes a button, wherever the text cites it."""
    formulas = Formulas(safe(text))
    html = _PARSER.render(formulas.text, {"citations": citations, "formulas": formulas})
    return Markup(formulas.as_written_in(html, escape))


def _operator(state: StateInline, silent: bool) -> bool:
    """To CommonMark, 2*3*4 is 234 with an italic 3."""
    found = _OPERATOR.match(state.src, state.pos, state.posMax)
    if not found or (found[0] == "**" and _closes_bold(state)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _bold_beside_punctuation(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after **注意：**, which Chinese does not write."""
    found = _BOLD.match(state.src, state.pos, state.posMax)
    if not found or _closes_bold(state) or found[1] == found[1].strip(_CHINESE_PUNCTUATION):
        return False
    if not silent:
        state.push("strong_open", "strong", 1)
        outer_end, state.pos, state.posMax = state.posMax, found.start(1), found.end(1)
        state.md.inline.tokenize(state)
        state.posMax = outer_end
        state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


def _closes_bold(state: StateInline) -> bool:
    before = state.src[max(0, state.pos - 1000) : state.pos]
    return bool(_OPERATOR.sub("", _WHOLE_BOLD.sub("", before)).count("**") % 2)


def _text(_: object, tokens: Sequence[Token], index: int, __: object, env: Any) -> str:
    def button(number: re.Match[str]) -> str:
        markup = f'<button type="button" class="citation" data-cites="{number[0]}">{number[0]}</button>'
        return markup if int(number[0]) in env["citations"] else number[0]

    def citation(found: re.Match[str]) -> str:
        return found[1] + re.sub("[0-9]+", button, found[0].removeprefix(found[1]))

    return str(env["formulas"].typeset_in(CITATION.sub(citation, escape(tokens[index].content))))


def _code(_: object, tokens: Sequence[Token], index: int, __: object, env: Any) -> str:
    return code_block(
        env["formulas"].as_written_in(tokens[index].content), tokens[index].info.strip().partition(" ")[0]
    )


def _link(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    address = escape(str(tokens[index].attrs["href"]))
    return f'<a href="{address}" title="{address}" target="_blank" rel="noopener noreferrer">'


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True})
        self.enable(["table", "strikethrough"]).disable("image")
        self.inline.ruler.before("emphasis", "operator", _operator)
        self.inline.ruler.before("emphasis", "bold_beside_punctuation", _bold_beside_punctuation)
        self.add_render_rule("text", _text)
        self.add_render_rule("link_open", _link)
        self.add_render_rule("fence", _code)
        self.add_render_rule("code_block", _code)

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


_PARSER = _Parser()
