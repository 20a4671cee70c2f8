import json
from pathlib import Path

import pytest

from agent.core.session import all_sessions
from lab.evaluation.task_file import read_tasks
from runtime.errors import UsageError
from tests.support.model import act, calculate, call, refuse


@pytest.fixture
def evaluate(cli, model):
    """The results of `agent` on the tasks. The baseline's requests are kept out of the script."""

    def run(tasks, *replies, agent="chat", options=("--tools", "calculator")):
        script = list(replies)
        model.otherwise = lambda body: "-" if "work step by step" in body["messages"][0]["content"] else script.pop(0)
        Path("tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
        done = cli("eval", "tasks.jsonl", *(["--agents", agent] if agent else []), *options, "--json")
        assert done.stdout, done.stderr
        return [result for result in json.loads(done.stdout)["results"] if result["row"] != "direct"]

    return run


def sent_by(model, words):
    return [model.text(index) for index in range(len(model.requests)) if words in model.text(index)]


def test_turns_are_one_conversation_that_no_other_task_or_session_sees(evaluate, model):
    tasks = [{"turns": ["I am Ann.", "Who am I?"], "answer": "Ann"}, {"turns": ["Hello.", "And now?"], "answer": "x"}]
    first, second = evaluate(tasks, "Hi, Ann.", "Final answer: Ann", "Hi.", "Final answer: y")
    assert (first["correct"], second["correct"], first["requests"]) == (True, False, 2)
    assert [turn["answer"] for turn in first["turns"]] == ["Hi, Ann.", "Final answer: Ann"]
    asked = sent_by(model, "in a conversation")
    assert ["Hi, Ann." in text for text in asked] == [False, True, False, False]
    assert ["End your reply" in text for text in asked[:2]] == [False, True]
    assert (all_sessions(), model.extractions) == ([], [])


def test_an_agent_with_no_conversation_is_given_the_earlier_turns(evaluate, model):
    evaluate([{"turns": ["I am Ann.", "Who am I?"], "matches": "Ann"}], "Hi.", "Ann", agent="react")
    assert "User: I am Ann.\nYou: Hi.\n\nWho am I?" in sent_by(model, "Think before")[-1]


def test_each_turn_has_its_own_checks_and_the_first_wrong_one_is_named(evaluate):
    turns = [{"question": "Hi", "first_call": "none"}, {"question": "6*7?", "first_call": "calculator", "answer": 42}]
    (result,) = evaluate([{"turns": turns}], "Hello.", "Final answer: 42")
    assert (result["correct"], result["reason"]) == (False, "Turn 2: The first call was none, and not calculator.")
    assert [turn["checks"] for turn in result["turns"]] == [{"first_call": True}, {"answer": True, "first_call": False}]


@pytest.mark.parametrize(
    ("checks", "reason"),
    [
        ({"calls": ["calculator"], "never_calls": ["weather"]}, ""),
        ({"calls": [{"name": "calculator", "arguments": {"expression": 7}}]}, ""),
        ({"calls": [{"name": "calculator", "arguments": {"expression": "8"}}]}, '"7"}, and not {"expression": "8"}'),
        ({"calls": [{"name": "calculator", "arguments": {"expression": "1/0"}}]}, "and not"),
        ({"never_calls": "Calculator"}, "forbidden"),
        ({"calls": "calculator|weather"}, "weather was not used"),
        ({"never_calls": [{"name": "calculator", "arguments": {"expression": "1/0"}}]}, "forbidden"),
        ({"never_calls": [{"name": "calculator", "arguments": {"expression": "9"}}]}, ""),
        ({"matches": ["SEVEN|7", "七个"]}, ""),
        ({"matches": "eight|8"}, "does not match eight|8"),
        ({"never_matches": "sev.n"}, "must not say: seven"),
        ({"reply_language": "zh-Hant"}, ""),
        ({"reply_language": "en"}, "not in en"),
    ],
)
def test_the_checks_of_a_task_see_the_calls_of_all_its_turns(evaluate, checks, reason):
    (result,) = evaluate(
        [{"turns": ["a", "b"], **checks}], calculate("1/0"), calculate("7"), "One.", "這裡有七個 seven"
    )
    assert result["correct"] == (not reason)
    assert reason in result["reason"]


def test_a_turn_that_fails_fails_the_task(evaluate):
    (result,) = evaluate([{"turns": ["a", "b"], "never_calls": "weather"}], refuse(400, "no"), "Fine.")
    assert (result["failed"], result["correct"], result["checks"]) == (True, False, {"calls": False})


def test_a_changed_check_needs_no_new_run_and_a_changed_turn_does(evaluate):
    assert evaluate([{"turns": ["a", "b"], "calls": "calculator"}], calculate("1"), "A", "B")[0]["correct"]
    assert not evaluate([{"turns": ["a", "b"], "never_calls": "calculator"}])[0]["correct"]
    assert evaluate([{"turns": ["c", "b"], "never_calls": "calculator"}], "C", "B")[0]["correct"]


def test_a_task_has_its_own_memories_and_not_those_of_the_user(evaluate, model, cli, encoders):
    cli("memory", "add", "My cat is called Tofu.")
    evaluate([{"question": "What is my dog called?", "memories": ["My dog is called Rex."], "matches": "Rex"}], "Rex")
    (asked,) = sent_by(model, "in a conversation")
    assert ("Rex" in asked, "Tofu" in asked) == (True, False)
    assert [session.id for session in all_sessions()] == ["default"]


def test_tasks_go_to_the_agents_that_they_name_in_one_row(evaluate):
    tasks = [{"question": name, "for_agent": name, "matches": "ok"} for name in ("react", "chat")]
    assert [(one["row"], one["agent"]) for one in evaluate(tasks, "ok", "ok", agent=None)] == [
        ("as-named", "react"),
        ("as-named", "chat"),
    ]
    assert [one["agent"] for one in evaluate(tasks, "ok", agent="react")] == ["react", "react"]


def test_the_everyday_world_has_its_own_date_documents_services_and_tools(evaluate, model, encoders, services):
    calls = [
        call("weather", {"city": "奧斯陸"}),
        call("wikipedia", {"query": "How deep is Lake Verrow?"}),
        call("rag_query", {"query": "telescope"}),
        call("date_calculator", {"start_date": "today", "add": 1}),
        call("next_bus", {"route": 27}),
        call("order_status", {"order_id": "A-5531"}),
    ]
    task = {"question": "All of it.", "world": "everyday", "extra_tools": ["next_bus"], "matches": "ok"}
    evaluate([task], act(*calls), "ok", agent="react", options=())
    seen = sent_by(model, "Think before")[-1]
    for words in ("Wednesday, 10 March 2027", "-3.2 °C", "147 metres", "60 dollars", "2027-03-11", "14:37"):
        assert words in seen
    assert "Unknown tool 'order_status'" in seen
    assert services.seen == []


@pytest.mark.parametrize("suite", ["everyday-practice", "everyday-test"])
def test_each_turn_of_the_everyday_set_checks_its_first_call_and_its_answer(suite):
    turns = [turn for task in read_tasks(suite, pytest.fail) for turn in task.turns or [task]]
    assert (len(turns), sum(not turn.question.isascii() for turn in turns) >= 40) == (80, True)
    assert all(turn.first_call and turn.checks_the_answer for turn in turns)


def test_turns_and_checks_in_a_spreadsheet():
    Path("a.csv").write_text("Turns,matches,Never Calls\nHi|Weather in Oslo?,cold|snow,weather\n", encoding="utf-8")
    (task,) = read_tasks("a.csv")
    assert (task.messages, task.matches, task.never_calls[0].name) == (
        ["Hi", "Weather in Oslo?"],
        ["cold|snow"],
        "weather",
    )


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"turns": ["a"], "question": "b", "answer": "c"}, "either question or turns"),
        ({"turns": ["a", "b"]}, "answer: it is missing"),
        ({"turns": [], "answer": "c"}, "question"),
        ({"turns": ["a"] * 101, "answer": "c"}, "at most 100"),
        ({"turns": [{"turns": ["a"]}], "answer": "c"}, "belongs to the whole task"),
        ({"question": "a", "matches": "(a"}, "not a regular expression"),
        ({"question": "a", "calls": [{"name": "a", "argument": {}}]}, "calls"),
        ({"question": "a", "answer": "b", "extra_tools": ["x"]}, "needs a world"),
    ],
)
def test_a_wrong_task_is_explained(task, message):
    Path("a.jsonl").write_text(json.dumps(task), encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        read_tasks("a.jsonl")
