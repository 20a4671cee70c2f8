import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.report.markup.markdown import to_html

PIECES = ["<script>", "<img src=x onerror=a>", "![a](http://h/p)", "[a](javascript:b)", "[", "](http://h/", '"', ")"]
PIECES += ["[1]", "**", "*", "：", "`", "```", "\n", "|a|\n|-|\n", "&lt;", "<http://h>", " ", "a", "'", "\\"]
PIECES += ["$", "$$", "\\text{", "}", "\\href{javascript:b}{a}", "\\style{color:red}{a}"]
FORMULAS = {
    "$$\nx^2\n- 4x\n+ 7\n$$": "x2−4x+7",
    "$x^*$ and $y^*$": "x*andy*",
    r"$\hat{x}_{i} + \hat{y}_{j}$": "x^i+y^j",
    r"\(y^2\)": "y2",
    r"$\$18 + 50% + 2$": "$18+50%+2",
}


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("2*3*4 and x**2 + y**2", "2*3*4 and x**2 + y**2"),
        ("**Bold** and *slanted*", "<strong>Bold</strong> and <em>slanted</em>"),
        ("**注意：**小心", "<strong>注意：</strong>小心"),
        ("**甲**，和**乙**", "<strong>甲</strong>，和<strong>乙</strong>"),
        ("**RAG**(检索) and x**2", "<strong>RAG</strong>(检索) and x**2"),
        ("**`k`：**数量", "<strong><code>k</code>：</strong>数量"),
        ("It's [2] `[1]`", "It&#x27;s [2] <code>[1]</code>"),
        ("1[1, 2]", '1[<button type="button" class="citation" data-cites="1">1</button>, 2]'),
    ],
)
def test_answers_read_as_they_were_meant(text, html):
    assert to_html(text, [1]) == f"<p>{html}</p>\n"


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_becomes_a_script_a_picture_or_a_strange_link(text):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img")
            assert not [name for name, _ in attributes if name.startswith("on") or name in ("style", "src")]
            assert dict(attributes).get("href", "http://").startswith("http://")

    Checker().feed(to_html(text, [1]))


@pytest.mark.parametrize(("text", "signs"), FORMULAS.items())
def test_a_formula_is_typeset_with_all_its_signs(text, signs):
    html = to_html(text, [])
    assert "<math" in html and not re.search("<(li|em|strong)>", html)
    assert re.sub(r"<[^>]+>|\s", "", html) == signs


@pytest.mark.parametrize(
    "formula", [r"a = 1 \\ 2b = 4", r"\begin{aligned} a &= 1 \\ 2b &= 4 \end{aligned}", r"a &= 1 \\ 2b &= 4"]
)
def test_the_lines_of_a_formula_stay_apart(formula):
    rows = to_html(f"$${formula}$$").split("<mtr>")[1:]
    assert [re.sub(r"<[^>]+>|\s", "", row) for row in rows] == ["a=1", "2b=4"]


def test_an_environment_needs_no_dollar_signs():
    lines = "\\begin{align*}\n3y - 1 &= 5 \\\\\ny &= 2\n\\end{align*}"
    assert to_html(f"So:\n{lines}\nDone.") == to_html(f"So:\n$${lines}$$\nDone.")


@pytest.mark.parametrize("text", [r"\begin{proof}It is *so*. \\ Done.\end{proof}", r"$$\begin{quote}a b\end{quote}$$"])
def test_an_environment_of_words_is_shown_as_it_was_written(text):
    assert to_html(text) == f'<p><code class="text">{text}</code></p>\n'


UNTRUE = [r"$\cancel{3}$", r"$\unknown{3}$", r"$\frac{1}$", r"$\not=$", r"$\phantom{1}2$", r"$\def\a{\a\a}\a$"]


@pytest.mark.parametrize("text", ["It costs $5, or $6 with tax.", "`$x^2$`", "```\n$$x$$\n```", *UNTRUE])
def test_prices_code_and_what_would_look_wrong_are_not_typeset(text):
    assert "<math" not in (html := to_html(text, [])) and html.count("$") == text.count("$")


@pytest.mark.parametrize("text", FORMULAS)
def test_the_terminal_leaves_a_formula_as_it_was_written_and_an_export_typesets_it(cli, model, text):
    model.script(text)
    assert cli("run", "direct", "Go.").stdout == f"{text}\n"
    assert cli("runs", "export", "last", "-o", "run.html").returncode == 0
    assert to_html(text) in Path("run.html").read_text("utf-8")
