import json
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from agent.chat_agent import ChatAgent
from agent.registry import AGENTS
from database.db_connection import get_db_connection
from runtime import clock
from tests.support.model import act, call
from tests.support.runs import run


@pytest.fixture
def today(monkeypatch):
    return lambda day: monkeypatch.setattr(clock, "today", lambda: day)


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_is_told_the_date_but_not_in_its_instruction(name, model, today):
    today("2031-05-17")
    model.script(*[{"steps": ["Look."]}] * (name == "plan"))  # its planner alone is not told
    run("What day is it?", kind=AGENTS[name].load())
    instruction, *_, request = model.requests[name == "plan"]["messages"]
    assert ("Saturday, 17 May 2031" in request["content"], "2031" in instruction["content"]) == (True, False)


def test_a_chinese_request_gets_the_date_in_chinese(model, today):
    today("2031-05-18")
    run("今天幾號？")
    assert model.requests[0]["messages"][-1]["content"] == "（供參考：今天是2031年5月18日，星期日。）\n\n今天幾號？"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed")
@pytest.mark.parametrize("hours", [-12, 14])
def test_the_date_is_the_users_own(monkeypatch, hours):
    with monkeypatch.context() as changed:
        changed.setenv("TZ", f"HERE{-hours}")
        time.tzset()
        found = clock.today(), clock.local_date(datetime.now(UTC).isoformat())
    time.tzset()
    assert found == (str(datetime.now(timezone(timedelta(hours=hours))).date()),) * 2


def test_a_turn_begins_as_the_last_one_did_and_an_old_turn_keeps_its_date(model):
    model.otherwise = "Yes."
    agent = ChatAgent(tool_names=[])
    for words in ("One", "Two"):
        agent.run_sync(words)
    assert model.requests[1]["messages"][:2] == model.requests[0]["messages"]
    with get_db_connection().write() as db:
        db.execute("UPDATE exchanges SET created_at = '2020-06-15T11:00:00+00:00'")
    agent.run_sync("Three")
    assert ["June 2020" in message["content"] for message in model.requests[2]["messages"][1::2]] == [True, True, False]


def test_a_check_and_a_fork_on_another_day_keep_the_date_of_their_run(model, cli, today):
    today("2031-05-17")
    model.script("Saturday.", act(call("date_calculator", {"start_date": "today"})), "Still Saturday.")
    cli("run", "react", "What day is it?", "--tools", "date_calculator")
    today("2040-01-01")
    assert cli("runs", "replay", "last", "--check").stdout == "Saturday.\n"
    forked = json.loads(cli("runs", "fork", "last", "--at", 1, "--json").stdout)
    assert "2031-05-17" in forked["tool_calls"][0]["result"]
    assert model.requests[1]["messages"] == model.requests[0]["messages"]
