import json
import threading

import pytest

from agent.answers.grouping import group_by_answer
from agent.vote_agent import VoteAgent
from runtime.events import Tallied
from tests.support import ROOT
from tests.support.model import calculate, refuse
from tests.support.runs import of_type, run


@pytest.mark.parametrize(
    ("question", "replies", "groups"),
    [
        (
            "",
            ["Final answer: 9,500", "So it is 12.", r"\boxed{9500.0} dollars", "最终答案：九千五百"],
            [[0, 2, 3], [1]],
        ),
        ("", ["Final answer: 1/2", "Final answer: She needs 0.5 litres", "Final answer: 2"], [[0, 1], [2]]),
        ("", ["Final answer: Paris, France", "Final answer: Rome", "Final answer: **paris**."], [[0], [1], [2]]),
        *(
            ("", [f"Final answer: {one}" for one in (first, second, second)], [[1, 2], [0]])
            for first, second in [
                ("Virginia", "West Virginia"),
                ("March 5", "April 5"),
                ("5 March", "5 April"),
                ("2", "2 and 3"),
                ("Apollo 11", "Gemini 11"),
                ("3月5日", "4月5日"),
                ("5 km", "5 kg"),
                ("50", "0.5"),
                ("2x + 1", "2x - 1"),
                ("[0, 9)", "(0, 9)"),
            ]
        ),
        (
            "",
            ["Final answer: x^2 + 2x + 1", "Final answer: $(x+1)^2$", "Final answer: The Nile", "nile"],
            [[0, 1], [2, 3]],
        ),
        ("", ["I don't know.", "Final answer: I don't know", "我不知道。", "Final answer: Oslo"], [[3]]),
        ("", ["Final answer: 5 May 1990", "Final answer: 7 June 1990", "Final answer: May 5, 1990"], [[0, 2], [1]]),
        ("", ["No, it has 3.", "Yes, it has 3.", "Final answer: yes"], [[1, 2], [0]]),
        ("Which?\nA. cat\nB. dog", ["Final answer: B", "Final answer: the dog", "Final answer: A"], [[0, 1], [2]]),
        ("", ["", "Final answer: 3"], [[1]]),
    ],
)
def test_equal_answers_are_grouped_however_they_are_written(question, replies, groups):
    assert [group.members for group in group_by_answer(replies, question)] == groups


def test_samples_run_at_once_and_the_vote_stops_when_the_lead_is_safe(model):
    together = threading.Barrier(3, timeout=20)
    model.otherwise = lambda body: together.wait() is not None and "Final answer: 4"
    *so_far, tally = of_type(response := run(kind=VoteAgent, samples=5), Tallied)
    assert sorted((len(one.votes[0]["samples"]), one.is_final) for one in so_far) == [(n, False) for n in (1, 2, 3)]
    assert (response.model_calls, tally.taken, tally.votes) == (3, 3, [{"answer": "4", "samples": [1, 2, 3]}])
    assert {request["temperature"] for request in model.requests} == {0.7}


def test_a_close_vote_goes_on_and_a_failed_sample_only_loses_its_vote(model):
    model.script("It is 1.", "It is 2.", refuse(400, "no"), "It is 2.", "It is 3.")
    response = run(kind=VoteAgent, samples=5, temperature=1.1)
    assert (response.answer, response.model_calls, model.requests[-1]["temperature"]) == ("It is 2.", 5, 1.1)


def test_it_fails_when_every_sample_does(model):
    response = run(kind=VoteAgent, samples=2)
    assert response.stop_reason == "error" and "script has run out" in response.error


def calculates_then_answers(body):
    return "Final answer: 42" if body["messages"][-1]["role"] == "tool" else calculate("x = 6 * 7")


def test_it_wraps_another_agent_and_replays_and_forks_in_the_recorded_order(model, cli):
    model.otherwise = calculates_then_answers
    done = cli("run", "vote", "6*7?", "--tools", "calculator", "--option", "voter=react", "--option", "samples=3")
    assert "## 2  42" in done.stderr and "[Sample 2] Action" in done.stderr
    assert cli("runs", "replay", "--check", "last").stdout.strip() == "Final answer: 42"
    model.seen.clear()
    assert json.loads(cli("runs", "fork", "last", "--at", 3, "--json").stdout)["model_calls"] == 4
    assert len(model.requests) == 2


def test_one_sample_does_not_see_the_tool_results_of_another(model):
    def reply(body):
        if "review the reply above" in body["messages"][-1]["content"]:
            return {"critique": "", "approved": True}
        return "42" if body["messages"][-1]["role"] == "tool" else calculate(f"{next(numbers)} + 0")

    numbers, model.otherwise = iter((111, 222)), reply
    assert run(kind=VoteAgent, voter="reflection", samples=2).ok
    assert not any("111" in (text := model.text(index)) and "222" in text for index in range(len(model.requests)))


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("samples=0", "at least 1"),
        ("samples=many", "Its type is int"),
        ("samples", "takes a name and a value"),
        ("breadth=2", "is for another agent"),
        ("voter=vote", "must be another agent"),
        ("voter=nobody", "no agent called nobody"),
    ],
)
def test_a_wrong_option_is_named_before_anything_runs(model, cli, option, complaint):
    for command in (("run", "vote", "hi"), ("compare", "hi", "--agents", "vote")):
        result = cli(*command, "--option", option)
        assert (result.returncode, complaint in result.stderr, model.requests) == (2, True, [])


def test_a_plugin_does_not_take_the_name_of_a_built_in_agent(model, cli, tmp_path):
    source = (ROOT / "examples" / "majority_agent.py").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(source.replace('"majority"', '"vote"'), encoding="utf-8")
    model.otherwise, plugin = "It is 4.", ("--plugin", tmp_path / "mine.py")
    assert "Tally" in cli("run", "vote", "2+2?", *plugin).stderr
    assert "3 of 3 attempts agree" in cli("run", "mine/vote", "2+2?", "--tools", "", *plugin).stderr
