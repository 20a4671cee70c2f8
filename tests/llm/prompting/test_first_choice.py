from dataclasses import replace
from itertools import pairwise

import pytest

from agent.chat_agent import ChatAgent
from agent.plan_and_solve_agent import PlanAndSolveAgent
from agent.reflection_agent import ReflectionAgent
from agent.team_agent import TeamAgent
from llm.llm_client import get_llm_client
from llm.prompting.first_choice import OPENING
from runtime.events import Delta
from tests.support.model import refuse
from tests.support.runs import of_type, run

SUM = 'Thought: I need it.\nAction: calculator {"expression": "6*7"}'


@pytest.fixture(autouse=True)
def as_if_embedded(model, configure):
    """The scripted server, treated as the embedded runtime is."""
    configure(LLM_TOOL_MODE="prompted")
    llm = get_llm_client()
    llm.provider = replace(llm.provider, json_mode="grammar")


def choose(name):
    return f'{OPENING}{name}"'


def test_the_tool_is_chosen_once_in_a_request_of_its_own_that_is_counted_and_not_shown(model):
    model.script(choose("calculator"), SUM, "Thought: The results say 42.\nAnswer: 42")
    response = run("What is 6*7?")
    assert (response.answer, response.model_calls, response.requests) == ("42", 2, 3)
    assert model.requests[0]["messages"][1:] == [{"role": "user", "content": "What is 6*7?"}]
    assert "I need no tool" not in model.requests[1]["grammar"]
    assert "tool_call" not in "".join(event.text for event in of_type(response, Delta))


def test_a_learners_tool_is_listed_as_the_calculator_is_and_can_take_a_skills_name(model):
    def explain(code: str) -> str:
        """Explain an error code of our machines."""
        return "Out of paper."

    model.script(choose("explain"), 'Action: explain {"code": "E4"}', "Answer: No paper.")
    assert run("E4?", tools=[explain], tool_names=None).tool_calls[0].result == "Out of paper."
    assert model.text(0).count("'name': 'explain'") == 1
    assert "error code of our machines" in model.text(0)


def test_the_worked_example_comes_after_the_choice_and_never_among_a_users_turns(model):
    model.script(*[choose("calculator"), SUM, "Answer: 42"] * 2)
    agent = ChatAgent(tool_names=["calculator"])
    for words in ("What is 6*7?", "Again, please."):
        agent.run_sync(words)
    assert ["crates" in model.text(index) for index in range(6)] == [False, True, True, False, False, False]


def test_a_coordinator_is_not_tempted_to_do_a_members_work_itself(model):
    model.script(choose("chit_chat"), "Answer: Hello.")
    run(kind=TeamAgent, tool_names=None)
    assert ("translation_assistant" in model.text(0), "translate_text" in model.text(0)) == (True, False)


def test_a_follow_up_is_chosen_after_the_call_that_it_follows(model):
    model.script(choose("calculator"), SUM, "Answer: 42", choose("chit_chat"), "Answer: You are welcome.")
    agent = ChatAgent(tool_names=["calculator"])
    agent.run_sync("What is 6*7?")
    assert agent.run_sync("Thanks!").answer == "You are welcome."
    assert '{"name": "calculator", "arguments": {"expression": "6*7"}}' in model.requests[3]["messages"][2]["content"]
    assert "calculator" not in model.requests[4]["grammar"]


def test_a_model_that_has_repeated_a_call_can_only_answer(model):
    model.script(choose("calculator"), SUM, SUM, "Answer: 42")
    run("6*7 是多少？")
    assert ["calculator" in request["grammar"] for request in model.requests[2:]] == [True, False]


def test_a_choice_that_fails_is_tried_again(model):
    model.script(refuse(500, "blip"), choose("chit_chat"), "Answer: Hello.")
    assert run().answer == "Hello."


def test_a_plan_that_needs_no_tool_is_offered_none_and_is_carried_out_in_one_reply(model, cli):
    model.script(choose("make_plan"), {"steps": ["Day 1", "Day 2"]}, "Loops, then lists.")
    response = run("Plan my two days.", kind=PlanAndSolveAgent)
    assert (response.answer, response.requests) == ("Loops, then lists.", 3)
    assert "calculator" not in model.text(1) + model.text(2)
    assert "- Day 1\n- Day 2" in model.text(2)
    assert cli("runs", "replay", "last", "--check").stdout == "Loops, then lists.\n"


def assert_that_each_extends_the_last(requests):
    texts = ["\n".join(message["content"] for message in request["messages"]) for request in requests]
    assert all(later.startswith(earlier) for earlier, later in pairwise(texts))


@pytest.mark.parametrize("task", ["What is 6*7?", "6*7 是多少？"])
def test_the_last_answer_keeps_the_tools_and_the_example_but_cannot_call(model, task):
    model.script(choose("calculator"), SUM, "Answer: 42")
    assert run(task, max_steps=1).answer == "42"
    assert_that_each_extends_the_last(model.requests[1:])
    assert "Action" not in model.requests[2]["grammar"]


def test_a_review_needs_no_choice_and_only_adds_to_the_request_for_the_draft(model):
    model.script(choose("calculator"), SUM, "Answer: 42", {"critique": "Right.", "approved": True})
    assert run("What is 6*7?", kind=ReflectionAgent).answer == "42"
    assert_that_each_extends_the_last(model.requests[1:])
    assert "approved" in model.requests[3]["grammar"]
