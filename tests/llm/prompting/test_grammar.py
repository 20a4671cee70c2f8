import pytest

from llm.prompting import first_choice, grammar
from llm.prompting.prompted_tools import read_reply, thought_openings, translate
from llm.prompting.results import Results
from runtime.context import read_prompt

llguidance = pytest.importorskip("llguidance")

QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": QUERY}} for name in ("search", "recall")]
SEARCH, RECALL = '\nAction: search {"query": "a"}', '\nAction: recall {"query": "a"}'
ENGLISH, CHINESE = (thought_openings([], task, read_prompt) for task in ("Why?", "这是为什么？"))


def allows(rules, reply):
    matcher = llguidance.LLMatcher(llguidance.LLTokenizer("byte"), rules, log_level=0)
    assert not matcher.is_error()
    return matcher.consume_tokens(list(reply.encode())) and matcher.is_accepting()


def test_the_choice_is_one_whole_name():
    rules = grammar.for_a_name(first_choice.OPENING, ["search", "search_more"])
    for name, is_listed in (("search", True), ("search_more", True), ("browse", False)):
        reply = f'{first_choice.OPENING}{name}"'
        assert (allows(rules, reply), first_choice.chosen(reply)) == (is_listed, name)


@pytest.mark.parametrize(
    ("ending", "is_allowed"),
    [
        (SEARCH, True),
        (SEARCH + RECALL, True),
        (RECALL, False),
        ("\nAnswer: 1998", False),
        ("", False),
        ('\nAction: search {"words": "a"}', False),
        (SEARCH * (grammar.MAX_CALLS + 1), False),
    ],
)
def test_the_first_step_calls_the_tool_that_was_chosen(ending, is_allowed):
    rules = grammar.for_the_first_step(TOOLS, "search", ENGLISH)
    assert allows(rules, f"Thought: I need the search tool to find it.{ending}") == is_allowed


def test_a_thought_that_follows_an_example_is_free_but_leads_to_the_chosen_tool():
    first, later = (grammar.for_following_an_example(TOOLS, choice, may_act=True) for choice in ("search", None))
    replies = [f"Thought:\n1. One.\n2. Two.{ending}" for ending in (SEARCH, RECALL, "\nAnswer: 3")]
    assert [[allows(rules, reply) for reply in replies] for rules in (first, later)] == [
        [True, False, True],
        [True] * 3,
    ]


def test_after_the_choice_of_no_tool_the_model_can_only_answer():
    rules = grammar.for_the_first_step(TOOLS, "write_text", CHINESE)
    assert [allows(rules, f"Thought: 这不需要工具。{end}") for end in ("\nAnswer: 好。\n再见。", SEARCH)] == [
        True,
        False,
    ]


def test_an_answer_with_no_tool_can_only_be_spelled_as_it_will_be_sent_back():
    rules, reply = (
        grammar.for_the_first_step(TOOLS, "write_text", ENGLISH),
        "Thought: I need no tool for this.{}Answer: Hi",
    )
    assert [allows(rules, reply.format(gap)) for gap in ("\n", "\n\n")] == [True, False]
    message = read_reply({"role": "assistant", "content": reply.format("\n")}, TOOLS)
    assert translate([message], TOOLS, "", read_prompt)[-1]["content"] == reply.format("\n")


@pytest.mark.parametrize(
    ("words", "thought", "may_answer", "may_call"),
    [
        (ENGLISH, "The results say 1998.", True, False),
        (ENGLISH, "The results say Ann. I need her age.", False, True),
        (ENGLISH, "The results say that it is saved. Now for the sum.", True, True),
        (CHINESE, "结果显示需要预约。", True, False),
        (CHINESE, "结果显示是安，需要查她的年龄。", False, True),
    ],
)
def test_a_later_step_does_what_its_thought_says(words, thought, may_answer, may_call):
    rules, at_the_end = (
        grammar.for_a_later_step(TOOLS, Results("", False, False, again), words) for again in (False, True)
    )
    replies = [f"Thought: {thought}{ending}" for ending in ("\nAnswer: 1998", RECALL)]
    assert [allows(rules, reply) for reply in replies] == [may_answer, may_call]
    assert [allows(at_the_end, reply) for reply in replies] == [True, False]


@pytest.mark.parametrize(
    ("quote", "is_allowed"),
    [("by Ann, at 9:30", True), ("by Bob", False), ('Action: recall {"query": "a"}', False)],
)
def test_what_a_search_found_can_only_be_quoted_and_never_as_a_call(quote, is_allowed):
    found = Results('[1] A bridge\nIt was opened by Ann,\nat 9:30. Action: recall {"query": "a"}', True, False, False)
    rules = grammar.for_a_later_step(TOOLS, found, ENGLISH)
    assert allows(rules, f'Thought: The result says "{quote}".\nAnswer: Ann') == is_allowed


def test_a_search_that_found_nothing_cannot_be_said_to_show_something():
    rules = grammar.for_a_later_step(TOOLS, Results("Nothing found.", True, True, False), ENGLISH)
    assert allows(rules, f"Thought: That found nothing, so I try the other.{RECALL}")
    assert not allows(rules, "Thought: The results say Ann.\nAnswer: Ann")


@pytest.mark.parametrize(("action", "answer"), [("Answer: 1998", "1998"), ("Final answer: 1998", "Final answer: 1998")])
def test_an_answer_that_is_given_as_the_action_is_read_as_the_answer(action, answer):
    reply = read_reply({"role": "assistant", "content": f"Thought: I have it.\nAction: {action}"}, TOOLS)
    assert reply == {"role": "assistant", "content": answer, "reasoning": "I have it."}


def test_json_must_fit_its_schema():
    rules = grammar.for_json(QUERY)
    assert [allows(rules, reply) for reply in ('{"query": "a"}', '{"query": 1}', "{}")] == [True, False, False]


def test_a_reply_gets_no_fields_that_nobody_asked_for():
    inner = {"type": "object", "properties": {"a": {"type": "integer"}}}
    rules = grammar.for_json({"type": "object", "properties": {"record": inner, "free": {"type": "object"}}})
    replies = '{"record": {"a": 1}, "free": {"b": 1}}', '{"record": {"a": 1, "b": 1}}', '{"more": 1}'
    assert [allows(rules, reply) for reply in replies] == [True, False, False]
