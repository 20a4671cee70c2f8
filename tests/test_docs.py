import re

import pytest

from tests.support import ROOT

PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = [code for text in PAGES.values() for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL)]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_python_example_runs(code, model):
    model.otherwise = "an answer"
    exec(code, names := {"__name__": __name__})
    assert names["response"].ok


def test_links_lead_somewhere():
    links = [(page, link) for page, text in PAGES.items() for link in re.findall(r"\]\(([^):#]+)[)#]", text)]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
