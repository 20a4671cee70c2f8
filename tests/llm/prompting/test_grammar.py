import pytest

from llm.prompting import grammar
from llm.prompting.prompted_tools import read_reply

llguidance = pytest.importorskip("llguidance")

QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": QUERY}}]
SEARCH = '\nAction: search {"query": "Lumo"}'


def allows(rules, reply):
    matcher = llguidance.LLMatcher(llguidance.LLTokenizer("byte"), rules, log_level=0)
    assert not matcher.is_error()
    return matcher.consume_tokens(list(reply.encode())) and matcher.is_accepting()


@pytest.mark.parametrize(
    ("reply", "at_first", "after_a_result"),
    [
        ("Thought: I search." + SEARCH, True, True),
        ("Thought: I search twice." + SEARCH * 2, True, True),
        ("Thought: I know it.\nAnswer: 1998", True, True),
        ("Thought: 我知道。\n答案：1998", True, True),
        ("Answer: 1998", False, True),
        ("Thought: I have it.\nAction: Answer: 1998", False, True),
        ("Thought: I have it.\nAction: Final answer: 1998", False, True),
        ("Thought: It never ends.", False, False),
        ('Thought: I guess.\nAction: browse {"query": "Lumo"}', False, False),
        ('Thought: I guess.\nAction: search {"words": "Lumo"}', False, False),
        ("Thought: I cannot stop." + SEARCH * (grammar.MAX_CALLS + 1), False, False),
    ],
)
def test_a_reply_thinks_first_and_then_calls_a_real_tool_or_answers(reply, at_first, after_a_result):
    assert allows(grammar.for_tool_calls(TOOLS, has_observed=False), reply) == at_first
    assert allows(grammar.for_tool_calls(TOOLS, has_observed=True), reply) == after_a_result


@pytest.mark.parametrize(("action", "answer"), [("Answer: 1998", "1998"), ("Final answer: 1998", "Final answer: 1998")])
def test_an_answer_that_is_given_as_the_action_is_read_as_the_answer(action, answer):
    reply = read_reply({"role": "assistant", "content": f"Thought: I have it.\nAction: {action}"}, TOOLS)
    assert reply == {"role": "assistant", "content": answer, "reasoning": "I have it."}


def test_json_must_fit_its_schema():
    rules = grammar.for_json(QUERY)
    assert [allows(rules, reply) for reply in ('{"query": "a"}', '{"query": 1}', "{}")] == [True, False, False]
