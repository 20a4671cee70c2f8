import pytest

from agent.chat_agent import ChatAgent
from agent.direct_agent import DirectAgent
from runtime.events import Retrieved
from runtime.text.citations import without_unknown
from tests.support.runs import notices, run

FOUND = [Retrieved(items=[{"number": 1}, {"number": 2}])]


@pytest.mark.parametrize(
    ("answer", "retrievals", "shown"),
    [
        ("Learn loops [1]. Then lists [2][3].", [], "Learn loops. Then lists."),
        ("Cats [1], and dogs [7] too.", FOUND, "Cats [1], and dogs too."),
        ("Both are allowed [1, 7][9].", FOUND, "Both are allowed [1]."),
        ("Both are allowed [7][2].", FOUND, "Both are allowed [2]."),
        ("Dogs are allowed[7].", FOUND, "Dogs are allowed."),
        ("All of them [5-7].", FOUND, "All of them."),
        ("九点半打烊【4】。", FOUND, "九点半打烊。"),
        ("Choose:\n[1] tea\n[2] coffee", [], "Choose:\n1. tea\n2. coffee"),
    ],
)
def test_a_citation_that_points_nowhere_is_taken_out(answer, retrievals, shown):
    assert without_unknown(answer, retrievals, "") == shown


@pytest.mark.parametrize("retrievals", [[], FOUND])
@pytest.mark.parametrize(
    "answer",
    [
        "Use `x [9]`, or:\n```python\nprint([9], a [9])\n```",
        "Then grid[3][4] holds it, and a[7] does not.",
        "The sorted list is [3, 4, 9].",
        "Final answer: [7]",
        "x = [[3], [4]]",
        "[7]",
        "You wrote see [12] there.",
        "Read the guide [7](https://example.org).",
    ],
)
def test_other_square_brackets_stay(answer, retrievals):
    assert without_unknown(answer, retrievals, "What does [12] mean?") == answer


def test_the_response_names_what_was_taken_out(model):
    model.script("Start with loops [3].")
    response = run(kind=DirectAgent)
    assert (response.answer, response.unknown_citations) == ("Start with loops.", [3])
    assert "[3]" in notices(response)


def test_a_conversation_does_not_keep_it_either(model):
    model.script("Start with loops [3].", "Yes.")
    agent = ChatAgent(tool_names=[])
    agent.run_sync("Where do I start?")
    agent.run_sync("Really?")
    assert model.requests[1]["messages"][2]["content"] == "Start with loops."
