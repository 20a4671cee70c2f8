import asyncio
import json
from types import SimpleNamespace

import pytest

from agent.react_agent import ReActAgent
from lab.replay.step import StepSeam
from runtime import clock
from runtime.record.run_store import RunStore
from tests.support.model import act, calculate, call, refuse

RUN = ("run", "react", "Six sevens?", "--tools", "calculator", "--json")


def echo(body):
    return f"It is {body['messages'][-1]['content']}."


def result(process):
    return json.loads(process.stdout)


@pytest.fixture
def original(cli, model):
    model.script(calculate("1+1"), act(*(call("calculator", {"expression": e}) for e in ("6*6", "2"))), "It is 36.")
    run_id = result(cli(*RUN))["run_id"]
    model.seen.clear()
    model.otherwise = echo
    return run_id


def test_a_fork_goes_live_at_its_call_and_leaves_the_original(cli, model, home, original):
    before = RunStore(home).find(original).read_bytes()
    forked = result(cli("runs", "fork", original, "--at", 3, "--tool-result", "42", "--model", "other", "--json"))
    assert (forked["answer"], forked["parent"], forked["model_calls"]) == ("It is 42.", original, 3)
    assert [request["model"] for request in model.requests] == ["other"]
    assert RunStore(home).find(original).read_bytes() == before
    assert result(cli("runs", "replay", forked["run_id"], "--json"))["tool_calls"] == forked["tool_calls"]
    parting = result(cli("runs", "diff", original, forked["run_id"], "--json"))
    assert (parting["where"], parting["second"][-2:]) == ("tool call 3", "42")


def test_a_fork_can_edit_one_of_several_results(cli, original):
    forked = result(cli("runs", "fork", original, "--at", 3, "--tool-call", 2, "--tool-result", "x", "--json"))
    assert [use["result"] for use in forked["tool_calls"]] == ["2", "x", "2"]


def test_a_new_system_prompt_holds_for_the_live_calls_and_the_fork_replays(cli, model, original):
    model.script(calculate("6*7"))
    forked = result(cli("runs", "fork", original, "--at", 2, "--system", "Be exact.", "--json"))
    assert [request["messages"][0]["content"] for request in model.requests] == ["Be exact."] * 2
    assert result(cli("runs", "replay", "--check", "last", "--json"))["answer"] == forked["answer"] == "It is 42."
    cli("runs", "fork", "last", "--at", 3)
    assert model.requests[-1]["messages"][0]["content"] == "Be exact."


def test_a_fork_of_an_agent_that_has_changed_goes_live_where_it_differs(cli, model, home, original):
    path = RunStore(home).find(original)
    path.write_text(
        path.read_text(encoding="utf-8").replace('"task": "Six sevens?"', '"task": "Five sevens?"'), encoding="utf-8"
    )
    model.script(calculate("5*7"))
    forked = cli("runs", "fork", original, "--at", 3)
    assert (forked.stdout, "live from model1 on" in forked.stderr) == ("It is 35.\n", True)


def test_a_failed_run_can_be_forked_at_the_call_that_failed(cli, model):
    model.script(calculate("6*7"), refuse(401, "no"), echo)
    cli(*RUN)
    assert cli("runs", "fork", "last", "--at", 2).stdout == "It is 42.\n"


@pytest.mark.parametrize(
    "options",
    [("--at", 4), ("--at", 0), ("--at", 1, "--tool-result", "x"), ("--at", 3, "--tool-call", 1, "--tool-result", "x")],
)
def test_an_impossible_fork_is_refused_before_any_call(cli, model, original, options):
    assert (cli("runs", "fork", original, *options).returncode, model.requests) == (2, [])


def test_show_draws_a_tree_and_gives_the_exact_request(cli, model):
    model.script(calculate("6*7"), echo)
    cli(*RUN)
    tree = cli("runs", "show", "last").stdout
    assert ("── Model call 2" in tree, "── Observation: 42" in tree) == (True, True)
    shown = result(cli("runs", "show", "last", "--at", 2, "--json"))
    assert (shown["request"], shown["new_messages"]) == (model.requests[1], model.requests[1]["messages"][2:])
    assert "2 messages; 2 are the same" in cli("runs", "show", "last", "--at", 2).stdout


def test_two_runs_that_differ_only_in_ids_are_the_same(cli, model):
    model.script(calculate("6*7"), echo, calculate("6*7"), echo)
    assert "the same" in cli("runs", "diff", *(result(cli(*RUN))["run_id"] for _ in range(2))).stdout


def test_check_shows_how_todays_prompt_differs(cli, original, monkeypatch):
    assert cli("runs", "replay", original, "--check").returncode == 0
    monkeypatch.setattr("runtime.context.read_prompt", lambda path: "A new prompt.")
    checked = cli("runs", "replay", original, "--check")
    assert (checked.returncode, '+   "content": "A new prompt."' in checked.stderr) == (1, True)


@pytest.mark.parametrize(
    ("typed", "answer", "requests"),
    [
        ("r\n\n\n\n", "It is 36.", 2),
        ('\ne\nnonsense\n{"expression": "6*7"}\nc\n', "It is 42.", 2),
        ("\no\nforty-two\n\n", "It is forty-two.", 2),
        ("\na\nmine\n\n", "It is mine.", 2),
        ('a\ncalculator {"expression": "7*7"}\n\na\nI say 49.\n', "I say 49.", 0),
    ],
    ids=["read", "arguments", "result", "own result", "in the model's place"],
)
def test_stepping_and_its_replay(cli, model, typed, answer, requests):
    model.script(calculate("6*6"), echo)
    stepped = cli(*RUN, "--step", typed=typed)
    assert (result(stepped)["answer"], len(model.requests)) == (answer, requests)
    assert ("[user] (For reference" in stepped.stderr) == typed.startswith("r")
    assert result(cli("runs", "replay", "--check", "last", "--json"))["tool_calls"] == result(stepped)["tool_calls"]


@pytest.mark.parametrize("typed", ["\nq\n\n", "\n"])
def test_stopping_runs_none_of_the_turns_calls(cli, model, typed):
    model.script(act(*(call("calculator", {"expression": e}) for e in "12")))
    stopped = cli(*RUN, "--step", typed=typed)
    assert (stopped.returncode, result(stopped)["stop_reason"]) == (130, "interrupted")
    assert "Observation" not in stopped.stderr


def test_a_structured_reply_typed_by_hand_is_validated(cli, model):
    model.otherwise = "done"
    stepped = cli("run", "plan", "x", "--tools", "", "--step", typed='a\n{"steps": []}\n{"steps": ["Mine"]}\nc\n')
    assert (stepped.stdout, "Mine" in model.text(0)) == ("done\n", True)


def test_a_wait_for_the_learner_is_not_counted_as_the_tools_time(model, monkeypatch):
    now, events = [0.0], []
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now[0]))
    model.script(calculate("6*7"), "42")

    async def think_long(_):
        now[0] += 1000
        return ""

    agent = ReActAgent(tool_names=["calculator"])
    asyncio.run(agent.execute("6*7?", listeners=[events.append], seam=StepSeam(think_long)))
    assert (now[0], events[-1].at) == (3000, 0)
