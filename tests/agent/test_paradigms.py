import asyncio
from itertools import pairwise

import pytest

from agent.direct_agent import DirectAgent
from agent.plan_and_solve_agent import PlanAndSolveAgent
from agent.react_agent import ReActAgent
from agent.reflection_agent import ReflectionAgent
from runtime.errors import UsageError
from runtime.events import PlanMade, Revised
from tests.support.model import calculate, refuse, say
from tests.support.runs import notices, of_type, run

APPROVED = {"critique": "Good.", "approved": True}


def rejected(critique):
    return {"critique": critique, "approved": False}


def models_used(model):
    return [request["model"] for request in model.requests]


def test_direct_is_one_call_without_tools(model):
    model.script("Paris")
    response = run(kind=DirectAgent)
    assert (response.answer, response.model_calls) == ("Paris", 1)
    assert "tools" not in model.requests[0]


def test_react_observes_then_answers(model):
    model.script(calculate("6*7"), "42")
    response = run()
    assert (response.answer, response.stop_reason, response.usage.output_tokens) == ("42", "answered", 14)
    assert model.requests[1]["messages"][-1]["content"] == "42"


def each_extends_the_last(requests):
    return all(
        (later["messages"][: len(earlier["messages"])], later.get("tools"))
        == (earlier["messages"], earlier.get("tools"))
        for earlier, later in pairwise(requests)
    )


@pytest.mark.parametrize("task", ["What is 6*7?", "a"])  # the request for a last answer holds "a" too
def test_react_asks_once_more_at_the_limit_and_only_adds_to_its_request(model, task):
    model.script(calculate("1"), calculate("2"), "best so far")
    response = run(task, max_steps=2)
    assert (response.answer, response.stop_reason) == ("best so far", "step_limit")
    assert [request.get("tool_choice") for request in model.requests] == [None, None, "none"]
    assert each_extends_the_last(model.requests)


def test_a_model_that_calls_a_tool_for_its_last_answer_is_asked_without_them(model):
    model.script(calculate("1"), calculate("2"), "best so far")
    response = run(max_steps=1)
    assert (response.answer, len(response.tool_calls)) == ("best so far", 1)
    assert not {"tools", "tool_choice"} & set(model.requests[2])


def test_a_server_that_refuses_tool_choice_keeps_its_tool_calling(model):
    model.script(calculate("1"), refuse(400, "tool_choice is not supported"), "best so far")
    assert run(max_steps=1).answer == "best so far"
    assert {"tools", "tool_choice"} & set(model.requests[2]) == {"tools"}


def test_a_repeated_call_is_pointed_out_and_then_ends_the_loop(model):
    model.script(calculate("1"), calculate("1"), calculate("1"), "stuck")
    assert run().stop_reason == "repeating"
    assert ["already made this call" in model.text(index) for index in (1, 2)] == [False, True]


def test_a_model_that_will_not_stop_calling_is_an_error(model):
    model.otherwise = lambda body: calculate("1")
    assert run().stop_reason == "error"


def test_plan_steps_see_earlier_results_and_use_their_own_models(model, configure):
    configure(PLANNER_MODEL="big", EXECUTOR_MODEL="small")
    model.script({"steps": ["Multiply", "Add"]}, calculate("6*7"), "forty-two", "forty-three", "It is 43.")
    assert run(kind=PlanAndSolveAgent).answer == "It is 43."
    assert "forty-two" in model.text(3)
    assert "forty-three" in model.text(4)
    assert models_used(model) == ["big", "small", "small", "small", "big"]


def test_an_invalid_plan_is_asked_for_again_and_a_long_one_is_cut(model):
    model.script({"steps": []}, '```json\n["a", "b", "c"]\n```', "A", "B", "done")
    response = run(kind=PlanAndSolveAgent, max_plan_steps=2, model="chosen")
    assert response.answer == "done"
    assert "steps: List should have at least 1 item" in model.text(1)
    assert "cut to the first 2" in notices(response)
    assert set(models_used(model)) == {"chosen"}


@pytest.mark.parametrize("failure", [say(""), refuse(400, "no"), say("half", finish="length")])
def test_a_failed_step_stops_the_run_and_is_named(model, failure):
    model.script({"steps": ["First", "Second", "Third"]}, "fine")
    model.otherwise = failure
    response = run(kind=PlanAndSolveAgent)
    assert (response.stop_reason, response.answer) == ("error", "")
    assert "Step 2 (Second)" in response.error
    assert "Third" not in model.text(-1)


@pytest.mark.parametrize(
    "second_step",
    [["REPLAN: the shop has closed"], [calculate("1/0"), "It cannot be divided."]],
    ids=["surprise", "error"],
)
def test_the_rest_is_planned_again_when_a_step_goes_wrong(model, second_step):
    model.script({"steps": ["First", "Second", "Third"]}, "one", *second_step, {"steps": ["Other"]}, "other", "done")
    response = run(kind=PlanAndSolveAgent)
    assert response.answer == "done"
    assert [event.steps for event in of_type(response, PlanMade)] == [["First", "Second", "Third"], ["Other"]]
    assert all(found in model.text(-3) for found in ("First -> one", second_step[-1]))
    assert "3. Other -> other" in model.text(-1)


def test_the_number_of_plans_is_limited_and_the_planner_knows_what_each_tool_does(model):
    model.script({"steps": ["First", "Second"]}, "REPLAN", "two", "done")
    assert run(kind=PlanAndSolveAgent, max_plans=1).answer == "done"
    assert "calculator: Solve a sum" in model.text(0)


def test_the_reviewer_sees_the_tool_results_and_can_check_them(model, configure):
    configure(REFLECTION_EXECUTOR_MODEL="small", REFLECTION_REVIEWER_MODEL="big")
    model.script(calculate("6*7"), "It is 24.", calculate("7*6"), rejected("Swapped digits."), "It is 42.", APPROVED)
    response = run(kind=ReflectionAgent)
    assert (response.answer, len(response.tool_calls)) == ("It is 42.", 2)
    assert [message["content"] for message in model.requests[2]["messages"][3:5]] == ["42", "It is 24."]
    assert "Swapped digits." in model.requests[4]["messages"][-1]["content"]
    assert models_used(model) == ["small", "small", "big", "big", "small", "big"]
    assert each_extends_the_last(model.requests)


def test_a_review_in_prose_is_asked_for_again_in_the_servers_json_mode(model):
    model.script("draft", "It looks fine to me.", APPROVED)
    assert run(kind=ReflectionAgent).answer == "draft"
    assert [{"tools", "response_format"} & set(request) for request in model.requests[1:]] == [
        {"tools"},
        {"response_format"},
    ]


@pytest.mark.parametrize("tool_names", [[], ["calculator"]])
def test_every_round_of_reflection_only_adds_to_the_conversation(model, tool_names):
    model.script("draft-1", rejected("flaw-1"), "draft-2", rejected("flaw-2"), "draft-3", APPROVED)
    response = run(kind=ReflectionAgent, tool_names=tool_names)
    assert (response.answer, response.stop_reason) == ("draft-3", "answered")
    assert [(one.before, one.after) for one in of_type(response, Revised)] == [
        ("draft-1", "draft-2"),
        ("draft-2", "draft-3"),
    ]
    assert each_extends_the_last(model.requests)


def test_reflection_owns_up_to_the_round_limit_and_carries_nothing_over(model):
    agent = ReflectionAgent(max_rounds=1, tool_names=[])
    model.script("draft-1", rejected("Not approved."), "draft-2", "other", APPROVED)
    first = agent.run_sync("first task")
    assert (first.answer, first.stop_reason) == ("draft-2", "step_limit")
    agent.run_sync("second task")
    assert "first task" not in model.text(3) + model.text(4)


def test_run_sync_works_inside_a_running_loop(model):
    async def notebook_cell():
        return DirectAgent().run_sync("hi")

    model.script("hello")
    assert asyncio.run(notebook_cell()).answer == "hello"


@pytest.mark.parametrize("options", [{"max_steps": 0}, {"session": "../up"}, {"tool_names": ["calculator"]}])
def test_wrong_usage_raises(options):
    with pytest.raises(UsageError):
        ReActAgent(**options).run_sync("  ")
