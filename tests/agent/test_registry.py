import json
import subprocess
import sys

from fastapi.testclient import TestClient

from agent.core.agent import Agent
from agent.core.response import Answer
from agent.registry import AGENTS, AgentEntry
from tests.support import ROOT
from web.app import create_app


class Echo(Agent):
    name = "echo"

    async def solve(self, ctx, task):
        return Answer(task.upper())


def test_each_entry_names_its_own_class():
    assert [entry.load().name for entry in AGENTS.values()] == list(AGENTS)


def test_an_agent_that_is_only_in_the_registry_appears_everywhere(cli, model, monkeypatch):
    monkeypatch.setitem(AGENTS, "echo", AgentEntry("echo", Echo, "Echo: says it again", examples=("hello",)))
    model.otherwise = lambda body: {"steps": ["Do."], "critique": "", "approved": True}

    menu = cli(typed="14\na\n0\n")
    assert ("Echo: says it again" in menu.stderr, menu.stdout) == (True, "HELLO\n")
    assert "echo" in cli("run", "--help").stdout
    compared = json.loads(cli("compare", "hi", "--tools", "calculator", "--json").stdout)
    assert {run["agent"]: run["answer"] for run in compared}["echo"] == "HI"
    with TestClient(create_app(), base_url="http://127.0.0.1") as page:
        assert page.get("/").text.count("<b>Echo</b><small>says it again") == 4  # in each list of agents


def test_the_registry_imports_no_agent():
    code = "import sys, agent.registry; print(*sys.modules)"
    assert "agent.core.agent" not in subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
