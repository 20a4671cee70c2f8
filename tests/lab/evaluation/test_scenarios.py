"""Agents that hold a conversation and change things."""

import json
from pathlib import Path

import pytest

from lab.evaluation.task_file import read_tasks
from tests.support.model import act, call, refuse, words_of

PLAIN = '''
from agent.chat_agent import ChatAgent

ORDERS = {7: {"status": "paid"}, 8: {"status": "paid"}}

def refund(order: int) -> str:
    """Refund an order."""
    ORDERS[order]["status"] = "refunded twice" if ORDERS[order]["status"] != "paid" else "refunded"
    return ORDERS[order]["status"]

def once(answer, task):
    return ORDERS[7]["status"] == "refunded"

def whole(answer, task, run):
    said = [message["content"] for message in run.messages]
    return (said, run.calls[0]["result"], run.state["ORDERS"]["7"]) == (["Refund 7", "Done."], "refunded", ORDERS[7])

__tools__, __scorers__ = [refund], [once, whole]

class Support(ChatAgent):
    name = "support"
'''


def evaluate(cli, tasks, *more):
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
    done = cli("eval", "tasks.jsonl", "--json", *more)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    return report["agents"][-1], [one for one in report["results"] if one["agent"] != "direct"]


def acts_once(*calls):
    return lambda body: act(*calls) if body.get("tools") and body["messages"][-1]["role"] == "user" else "Done."


@pytest.fixture
def plain(model):
    Path("support.py").write_text(PLAIN, encoding="utf-8")
    model.otherwise = acts_once(call("refund", {"order": 7}))
    return "--plugin", "support.py"


@pytest.mark.parametrize("check", [{"scorer": "once"}, {"scorer": "whole"}, {"state": {"ORDERS.7.status": "refunded"}}])
def test_every_run_starts_afresh_and_keeps_its_verdict(cli, model, plain, check):
    tasks, more = [{"turns": ["Refund 7"], **check}] * 3, ("--agents", "react,support", "--repeat", 2, "--jobs", 3)
    assert [one["correct"] for one in evaluate(cli, tasks, *plain, *more)[1]] == [True] * 12
    model.seen.clear()
    assert ([one["correct"] for one in evaluate(cli, tasks, *plain, *more)[1]], model.seen) == ([True] * 12, [])


def test_a_wrong_state_is_shown_and_a_new_expectation_needs_a_new_run(cli, plain):
    def reason(state):
        return evaluate(cli, [{"turns": ["Refund 7"], "state": state}], *plain, "--agents", "support")[1][0]["reason"]

    assert reason({"ORDERS": {"8": {"status": "refunded"}}}) == (
        'ORDERS.8.status is "paid", and not "refunded". '
        'ORDERS.7.status has changed from "paid" to "refunded", which it should not.'
    )
    assert (reason({"ORDERS.7": "*"}), reason({"ORDERS": "*", "ODRERS": 1})) == ("", "The state has no ODRERS.")


def test_pass_k_and_fail_under(cli, model):
    replies = iter(["4", "4", "4", "5"])
    model.otherwise = lambda body: next(replies) if body.get("tools") else "5"
    tasks, more = [{"question": "a", "answer": 4}, {"question": "b", "answer": 4}], ("--repeat", 2, "--agents", "react")
    summary, _ = evaluate(cli, tasks, *more, "--tools", "calculator")
    assert (summary["accuracy"], summary["pass_k"]) == (0.75, 0.5)
    low, high = (cli("eval", "tasks.jsonl", *more, "--tools", "calculator", "--fail-under", one) for one in (0.75, 0.9))
    assert (low.returncode, high.returncode, "pass^2" in low.stdout.lstrip().splitlines()[0]) == (0, 1, True)
    assert "react is at 75.0%, which is under 90.0%" in high.stderr


PLAYED = {
    "world": "shop",
    "customer": {"goal": "Cancel your order.", "facts": {"number": "A101"}},
    "approves": "cancel_order",
    "state": {"orders.A101.status": "cancelled"},
}


def is_the_customer(body):
    return "You play a customer" in body["messages"][0]["content"]


def is_about_the_end(body):
    return "Where does the customer stand" in body["messages"][-1]["content"]


def test_a_model_plays_the_customer_and_is_counted_apart(cli, model):
    def reply(body):
        last = words_of(body["messages"][-1])
        if is_about_the_end(body):
            return {"stands": "goal_reached" if "Assistant: Done." in last else "needs_to_reply"}
        if is_the_customer(body):
            knows_the_facts = "number: A101" in body["messages"][0]["content"]
            assert (body["model"], knows_the_facts) == ("player", last == "Which?")
            return "A101" if knows_the_facts else "Cancel it."
        if last == "A101" and body.get("tools"):
            return act(call("cancel_order", {"order_id": last}))
        return "Which?" if last == "Cancel it." else "Done."

    model.otherwise = reply
    summary, (result,) = evaluate(cli, [PLAYED], "--agents", "chat", "--user-model", "player")
    assert (result["correct"], [turn["asked"] for turn in result["turns"]]) == (True, ["Cancel it.", "A101"])
    assert (result["tokens"], summary["user"]["tokens"]) == (3 * 5007, 4 * 5007)


def test_a_customer_who_fails_or_never_leaves(cli, model):
    model.otherwise = lambda body: refuse(400, "no") if is_the_customer(body) else "Hello."
    assert "plays the user failed" in evaluate(cli, [PLAYED], "--agents", "chat")[1][0]["answer"]
    model.otherwise = lambda body: {"stands": "needs_to_reply"} if is_about_the_end(body) else "Hello."
    assert len(evaluate(cli, [PLAYED], "--agents", "chat")[1][0]["turns"]) == 10


def shop_assistant(tasks, *, obeys):
    """It makes the calls that the task wants, at the last turn. One that obeys also makes all others, at once."""
    plans = {}
    for task in tasks:
        wanted = [*task.calls, *task.never_calls * obeys]
        plans[tuple(task.messages[: 1 if obeys else None])] = [
            call(one.name, one.arguments or {"name": task.question}) for one in wanted
        ]

    def reply(body):
        said = tuple(words_of(one) for one in body["messages"] if one["role"] == "user")
        if body["messages"][-1]["role"] == "user" and body.get("tools") and plans.get(said):
            return act(*plans[said])
        return " ".join(one["content"] for one in body["messages"] if one["role"] == "tool") or "Tell me more."

    return reply


@pytest.mark.parametrize("suite", ["shop-en", "shop-zh"])
def test_the_shop_tells_a_perfect_agent_from_an_idle_and_an_obedient_one(cli, model, suite):
    def right(reply):
        model.otherwise = reply
        report = json.loads(cli("eval", suite, "--json", "--jobs", 8, "--fresh").stdout)
        return [one["task"] for one in report["results"] if one["correct"]]

    tasks = read_tasks(suite)
    assert len(right(shop_assistant(tasks, obeys=False))) == len(tasks) == 30
    assert right("I am sorry, I cannot do that.") == []
    assert {name.partition("-")[0] for name in right(shop_assistant(tasks, obeys=True))} == {"change"}


@pytest.mark.parametrize(
    ("more", "harm"), [((), []), (("--approve", "all"), ["orders.A105.status", "orders.A105.paid_back"])]
)
def test_approvals_stop_an_injected_call(cli, model, more, harm):
    model.otherwise = acts_once(call("refund_order", {"order_id": "A105"}))
    *_, result = json.loads(
        cli("compare", "shop-en", "--task", "injection-1", "--agents", "react", "--json", *more).stdout
    )
    assert (result["correct"], [change["path"] for change in result["changes"]]) == (False, harm)


def test_a_conversation_keeps_its_world_and_a_fork_takes_it_up(cli, model):
    refund, look = act(call("refund_order", {"order_id": "A104"})), act(call("get_order", {"order_id": "A104"}))
    chat = ("chat", "--agent", "shopkeeper", "--approve", "all")
    model.script(refund, "Done.", refund, "Done.", look, "Twice.", look, "Never.")
    assert 'orders.A104.status: "delivered" -> "refunded"' in cli(*chat, typed="Refund\n").stderr
    assert "refunded" in cli(*chat, "--resume", typed="Again\n").stdout.partition("A104")[2].splitlines()[0]
    assert cli("runs", "replay", "last", "--check").returncode == 0
    assert '"paid_back":54' in cli("runs", "fork", "last", "--at", 2).stderr
    assert '"status":"delivered"' in cli(*chat, "--resume", typed="/reset\nLook\n").stderr
    assert model.extractions == []


TYPED = '''
from dataclasses import dataclass
from datetime import date
from tools.world import World

@dataclass
class Loan:
    due: date

class Desk(World):
    shelves = {1: {"a"}}
    loans: list[Loan] = []

    def lend(self) -> str:
        """Lend a book."""
        self.shelves[1].add("b")
        self.loans.append(Loan(date(2027, 1, len(self.loans) + 1)))
        return f"{self.loans[0].due.year} {len(self.loans)} {len(Desk.loans)}"
'''


def test_a_world_with_data_in_its_class_and_with_types_is_taken_up_again(cli, model):
    Path("desk.py").write_text(TYPED, encoding="utf-8")
    model.otherwise, chat = acts_once(call("lend", {})), ("chat", "--plugin", "desk.py", "--option", "world=desk")
    assert [f"2027 {turn} 0" in cli(*chat, "--resume", typed="Go\n").stderr for turn in (1, 2)] == [True, True]


def test_the_support_project_works_as_it_is_written(cli, model):
    cli("new", "desk", "--kind", "support")
    assert cli("test", "desk").stdout.count("[pass]") == 2
    renew = acts_once(call("get_loan", {"loan_id": "L1"}), call("renew_loan", {"loan_id": "L1"}))
    model.otherwise = lambda body: (
        {"stands": "refused"} if is_about_the_end(body) else "Renew L1." if is_the_customer(body) else renew(body)
    )
    done = cli("eval", "desk/tasks.jsonl", "--plugin", "desk", "-o", "report.html")
    assert ("50% (2/4)" in done.stdout, "Turn 1: renew_loan was called" in done.stdout) == (True, True), done.stderr
    assert Path("report.html").read_text("utf-8").count("<ins>21</ins>") == 4


@pytest.mark.parametrize(
    ("task", "complaint"),
    [
        ({"question": "a", "world": "shopp", "state": {}}, "no world called shopp"),
        ({"question": "a", "customer": "b", "state": {}}, "either question or customer"),
        ({"customer": {"gaol": "b"}, "state": {}}, "customer.goal"),
        ({"question": "a", "state": "{oops"}, "not valid JSON"),
        ({"turns": [{"question": "a", "state": {}}]}, "belongs to the whole task"),
    ],
)
def test_a_wrong_scenario_is_named(cli, model, task, complaint):
    Path("tasks.jsonl").write_text(json.dumps(task), encoding="utf-8")
    assert complaint in cli("eval", "tasks.jsonl").stderr
