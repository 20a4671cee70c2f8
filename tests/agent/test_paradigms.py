import asyncio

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


def test_react_asks_once_more_without_tools_at_the_limit(model):
    model.script(calculate("1"), calculate("2"), "best so far")
    response = run(max_steps=2)
    assert (response.answer, response.stop_reason) == ("best so far", "step_limit")
    assert ["tools" in request for request in model.requests] == [True, True, False]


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


def test_the_reviewer_sees_the_tool_results_and_can_check_them(model):
    model.script(calculate("6*7"), "It is 24.", calculate("7*6"), "The draft has swapped the digits.")
    model.script(rejected("It is 42."), "It is 42.", APPROVED)
    response = run(kind=ReflectionAgent)
    assert (response.answer, len(response.tool_calls)) == ("It is 42.", 2)
    assert 'calculator {"expression": "6*7"} gave:\n42' in model.text(2)
    assert "swapped the digits" in model.text(4)


def test_reflection_sends_only_the_latest_draft_and_critique(model):
    model.script("draft-1", rejected("flaw-1"), "draft-2", rejected("flaw-2"), "draft-3", APPROVED)
    response = run(kind=ReflectionAgent)
    assert (response.answer, response.stop_reason) == ("draft-3", "answered")
    assert [word in model.text(4) for word in ("draft-1", "flaw-1", "draft-2", "flaw-2")] == [False, False, True, True]
    assert [event.after for event in of_type(response, Revised)] == ["draft-2", "draft-3"]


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
