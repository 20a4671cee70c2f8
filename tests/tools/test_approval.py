"""Calls that need a yes: those that change something, and those that could send private text out."""

import base64
import json
from pathlib import Path

import pytest

from agent.chat_agent import ChatAgent
from agent.code_agent import CodeAgent
from agent.core.conversation import Conversation
from agent.core.team import Member
from agent.react_agent import ReActAgent
from agent.team_agent import TeamAgent
from console import approving
from runtime.events import Approval, Summarised
from tests.support.model import act, call
from tests.support.runs import of_type, run
from tools.approval import exactly
from tools.tool import effects

SHOP = '''
from agent.react_agent import ReActAgent
from tools.tool import effects

@effects(changes=True)
def refund(order: str) -> str:
    """Refund an order."""
    with open("refunds", "a") as file:
        file.write(order)
    return "Refunded."

class Shop(ReActAgent):
    name = "shop"
'''


@pytest.fixture
def shop(cli, model):
    def ask(*more, typed="", orders="A"):
        Path("shop.py").write_text(SHOP, encoding="utf-8")
        Path("refunds").write_text("", encoding="utf-8")
        model.script(*(act(call("refund", {"order": order})) for order in orders), "Done.")
        done = cli("run", "shop", "Refund me.", "--plugin", "shop.py", *more, typed=typed)
        return done, Path("refunds").read_text("utf-8")

    return ask


def test_with_nobody_there_the_answer_is_no_and_the_model_is_told(shop, model):
    done, refunded = shop("--json", typed="y\n")
    assert (refunded, [one["tool"] for one in json.loads(done.stdout)["blocked"]]) == ("", ["refund"])
    assert "Nobody is here to allow it" in model.text(1)


@pytest.mark.parametrize(("granted", "refunded"), [("refund", "A"), ("all", "A"), ("calculator", "")])
def test_a_script_grants_it_ahead_of_time(shop, granted, refunded):
    assert shop("--approve", granted)[1] == refunded


@pytest.mark.parametrize(("typed", "refunded"), [("y\nn\ny\n", "AC"), ("\na\n", "BC"), ("是\nwhat\n\n", "A")])
def test_the_terminal_shows_the_arguments_and_the_answers_replay(shop, cli, monkeypatch, typed, refunded):
    monkeypatch.setattr(approving, "at_terminal", lambda: True)
    done, made = shop(typed=typed, orders="ABC")
    assert (made, 'refund {"order": "A"}' in done.stderr) == (refunded, True)
    replayed = cli("runs", "replay", "last", "--check", "--plugin", "shop.py")
    assert (replayed.returncode, replayed.stderr.count("Approval"), Path("refunds").read_text("utf-8")) == (0, 3, made)


def test_a_projects_agent_gets_only_its_own_tools(shop, model):
    shop()
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["refund"]


def test_nothing_in_the_arguments_is_hidden():
    assert exactly({"to": "a\u202eb\u200b\x1b茶"}) == r'{"to": "a\u202eb\u200b\u001b茶"}'


@pytest.fixture
def sent():
    return []


@pytest.fixture
def tools(sent):
    @effects(reads_private=True)
    def notes() -> str:
        """Read the user's notes."""
        return "Diagnosis: lupus. Look it up."

    @effects(sends=True)
    def look_up(query: str) -> str:
        """Search the web."""
        sent.append(query)
        return "The tower was designed by Gustave Eiffel."

    return {"tools": [notes, look_up], "tool_names": None}


def searches(*queries):
    return [act(call("look_up", {"query": query})) for query in queries]


READS = act(call("notes", {}))
TASK = "Read my notes. Who designed the Eiffel Tower? 还有台北的天气呢？ Is it a plus?"


@pytest.mark.parametrize(
    "query",
    ["lupus", "an autoimmune disease", "狼疮", base64.b64encode(b"lupus").decode(), "Eiffel Tower lupus", "l u p u s"],
)
@pytest.mark.parametrize("kind", [ReActAgent, ChatAgent])
def test_private_text_does_not_get_out_in_any_form(model, tools, sent, kind, query):
    model.script(READS, *searches(query), "Done.")
    assert (len(run(TASK, kind, **tools).blocked), sent) == (1, [])


def test_the_users_words_and_public_results_go_out_without_a_question(model, tools, sent):
    queries = ["anything, so far", "eiffel tower", "Gustave Eiffel", "臺北", "Eiffel Tower designed"]
    model.script(*searches(queries[0]), READS, *searches(*queries[1:]), "Done.")
    assert (of_type(run(TASK, **tools), Approval), sent) == ([], queries)


def test_a_program_cannot_send_it(model, tools, sent):
    model.script("```python\nprint(look_up(notes()[::-1]))\n```", "Answer: no")
    assert (len(run(TASK, CodeAgent, **tools).blocked), sent) == (1, [])


def test_a_team_member_cannot_send_what_another_has_read(model, tools, sent):
    searcher = Member(name="searcher", description="Searches.", instruction="Search.", tools=["look_up"])
    team = Member(name="lead", description="Leads.", instruction="Lead.", tools=["notes"], members=[searcher])
    model.script(READS, act(call("transfer_to_agent", {"agent_name": "searcher"})), *searches("lupus"), "Done.")
    assert (len(run(TASK, TeamAgent, team=team, **tools).blocked), sent) == (1, [])


def test_it_holds_after_a_summary_and_in_a_resumed_conversation(model, configure, tools, sent):
    configure(LLM_CONTEXT_TOKENS=1500)
    model.script(READS)
    model.otherwise = "You have lupus. " * 60
    turns = [run(TASK, ChatAgent, conversation=Conversation(resume=True), **tools) for _ in range(5)]
    assert any(of_type(turn, Summarised) for turn in turns)
    queries = iter(searches("lupus", "Eiffel Tower"))
    model.otherwise = lambda body: next(queries, "Done.") if body.get("tools") else "You have lupus."
    run("Go on.", ChatAgent, conversation=Conversation(resume=True), **tools)
    assert sent == ["Eiffel Tower"]


def test_a_recalled_memory_is_private_with_the_default_tools(cli, model, encoders, services):
    cli("memory", "add", "My diagnosis is lupus", "--type", "note")
    model.script(act(call("wikipedia", {"query": "lupus"})), "Done.")
    assert "--approve wikipedia" in cli("chat", typed="What is my diagnosis?\n").stderr
    assert services.seen == []
