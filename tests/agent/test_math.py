import asyncio
import json

import pytest

from agent.checks import final_answer
from agent.math_agent import MathAgent
from lab.replay.fork import Changes, fork
from lab.replay.replay import replay
from runtime.record.run_store import RunStore
from tests.support.model import act, calculate, call
from tests.support.runs import run

UNCOMPUTED = "No tool computed"
DECOMPOSE = act(call("step_decomposer", {"problem": "A circle of radius 3: its area?"}))


def tutor(task="a task", tool_names=None):
    return run(task, MathAgent, tool_names=tool_names)


def offered(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def test_a_harder_problem_is_planned_looked_up_and_computed(model, services):
    model.script(
        DECOMPOSE,
        {"steps": ["Find the formula.", "Put in r = 3."]},
        act(call("formula_lookup", {"query": "圓的面積"}), call("simplify", {"expression": "π·3²"})),
        "A = πr².\n\n**Final answer:** 9π ≈ 28.27",
    )
    response = tutor()
    assert model.requests[1]["messages"][-1]["content"] == "A circle of radius 3: its area?"
    steps, formula, value = (use.result for use in response.tool_calls)
    assert (steps, value) == ("1. Find the formula.\n2. Put in r = 3.", "9*pi ≈ 28.27433388")
    assert formula.splitlines()[0].endswith("A = π r^2")
    assert response.answer == "A = πr².\n\nFinal answer: 9π ≈ 28.27"


@pytest.mark.parametrize(
    ("script", "flagged"),
    [
        (["Final answer: 42"], True),
        ([calculate("1/0"), "Final answer: 42"], True),
        ([calculate("6*7"), "Final answer: 43"], True),
        ([act(call("formula_lookup", {"query": "circle area"})), "Final answer: 2"], True),
        ([calculate("6*7"), "Final answer: x_1 = 42 cm²"], False),
        ([calculate("1000/3"), "Final answer: 333.33"], False),
        ([act(call("differentiate", {"expression": "x^3 sin x"})), "Final answer: x^2 cos x + 3x sin x"], True),
        ([calculate("1/4"), "Final answer: 25%"], False),
        ([calculate("1234*1000"), "Final answer: 1,234,000"], False),
    ],
)
def test_the_answer_says_when_no_tool_computed_it(model, script, flagged):
    model.script(*script)
    answer = tutor().answer
    assert (UNCOMPUTED in answer) == flagged
    assert answer.endswith(script[-1])


@pytest.mark.parametrize(("task", "ending"), [("What is it?", "Final answer: 42"), ("六乘七等於幾？", "最終答案：42")])
def test_a_missing_final_answer_is_asked_for(model, task, ending):
    model.script(calculate("6*7"), "42, I think.", {"final_answer": "42"})
    assert tutor(task).answer == f"42, I think.\n\n{ending}"


def test_the_final_answer_comes_last(model):
    model.script("先算。\n**最终答案**：5\n\n希望有帮助！")
    assert (
        tutor("二加三等于几？").answer
        == "先算。\n\n希望有帮助！\n\n这个答案不是由工具算出的，请自行核对。\n\n最终答案：5"
    )


def test_its_tools_are_its_own_unless_they_are_named(model, cli):
    model.otherwise = "Final answer: 1"
    entries = json.loads(cli("compare", "1?", "--agents", "math,react", "--json").stdout)
    assert [entry["stop_reason"] for entry in entries] == ["answered"] * 3
    lists = [offered(request) for request in model.requests if "tools" in request]
    assert sorted(("solve" in names, "wikipedia" in names) for names in lists) == [(False, True), (True, False)]
    for agent in ("math", "react"):
        cli("run", agent, "1?", "--tools", "solve,calculator")
        assert offered(model.requests[-1]) == ["solve", "calculator"]


def test_a_model_call_inside_a_tool_can_be_replayed_read_forked_and_stepped(model, home, cli):
    model.script(DECOMPOSE, {"steps": ["old"]}, "Final answer: 1")
    original = RunStore(home).open(tutor().run_id)
    assert asyncio.run(replay(original, check=True)).model_calls == 3
    assert json.loads(json.loads(cli("runs", "show", "last", "--at", 2, "--json").stdout)["reply"]["content"]) == {
        "steps": ["old"]
    }
    model.script({"steps": ["new"]}, "Final answer: 2", "Final answer: 3")
    assert asyncio.run(fork(original, 2)).tool_calls[0].result == "1. new"
    assert asyncio.run(fork(original, 3, Changes(tool_result="mine"))).tool_calls[0].result == "mine"
    model.script(DECOMPOSE, "Final answer: 4")
    stepped = cli("run", "math", "1?", "--step", "--json", typed='\n\na\n{"steps": ["typed"]}\nc\n')
    assert json.loads(stepped.stdout)["tool_calls"][0]["result"] == "1. typed"


@pytest.mark.parametrize(
    ("final", "result", "agrees"),
    [
        ("x = 3", "x = -3 (checked by substitution)", False),
        ("x = −3", "x = -3 (checked by substitution)", True),
        ("3/2", "2/3", False),
        (r"\frac{2}{3}", "0.666666666666667 (exactly 2/3)", True),
        ("1200", "12", False),
        ("x = 2, y = 8", "x = 8, y = 2 (checked by substitution)", False),
        ("x = 3 or x = 4.", "x = 3 (checked by substitution)\nx = 4 (checked by substitution)", True),
        ("no solution", "x = 3 (checked by substitution)", False),
        ("no solution", "There is no solution.", True),
        ("√3/2", "sqrt(3)/2 ≈ 0.8660254038", True),
    ],
)
def test_a_miscopied_result_does_not_count_as_computed(final, result, agrees):
    assert final_answer._numbers_agree(final, [result], "") == agrees


@pytest.mark.parametrize(
    ("text", "final"),
    [
        ("Final answer:\n\n1. x = 2\n\n2. y = 3\n\nGood luck!", "1. x = 2\n\n2. y = 3"),
        ("Let me find the final answer:\n1. Subtract 1\n\nSo x = 3.", ""),
        ("So the final answer is:\n3", "3"),
        ("Final answer: **x = 2**.", "x = 2."),
        ("Final answer: x**2", "x**2"),
    ],
)
def test_the_final_answer_is_found_whole(text, final):
    assert final_answer.split_ending(text)[1] == final


def test_a_task_that_fits_both_scripts_keeps_the_models(model):
    model.script(calculate("6/2"), "兩邊同減一。\n最終答案：3")
    assert tutor("解方程式 2x+1=7").answer.endswith("最終答案：3")


def test_the_explanation_is_kept_when_no_final_answer_comes(model, home):
    model.script("It is 12.")
    model.otherwise = "no JSON"
    assert tutor().answer == "It is 12."
    assert asyncio.run(replay(RunStore(home).open("last"), check=True)).answer == "It is 12."
