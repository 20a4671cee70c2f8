from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from web.page.markdown import to_html

PIECES = ["<script>", "<img src=x onerror=a>", "![a](http://h/p)", "[a](javascript:b)", "[", "](http://h/", '"', ")"]
PIECES += ["[1]", "**", "*", "：", "`", "```", "\n", "|a|\n|-|\n", "&lt;", "<http://h>", " ", "a", "'", "\\"]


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
            assert dict(attributes).keys() <= {"href", "title", "target", "rel", "class", "type", "data-cites"}
            assert dict(attributes).get("href", "http://").startswith("http://")

    Checker().feed(to_html(text, [1]))
