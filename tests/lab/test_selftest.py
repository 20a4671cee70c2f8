import json
import re

import pytest

from lab.selftest import CASES
from runtime.workspace import folder
from tests.support.model import act, call


def capable(body):
    """Does what each case asks, from nothing but the request."""
    everything, last = json.dumps(body["messages"]), body["messages"][-1]
    task = last["content"].rpartition("\n")[2]
    if last["role"] == "tool":
        return last["content"]
    if found := re.match(r"Save the text '(\w+)'", task):
        return act(call("write_file", {"path": "notes.txt", "content": found[1]}))
    if found := re.search(r"from 1 to (\d+)", task):
        return act(call("run_python", {"code": f"print(sum(n * n for n in range({found[1]} + 1)))"}))
    if task.startswith("Save the numbers"):
        numbers = call("write_file", {"path": "numbers.txt", "content": "\n".join(re.findall(r"\d+", task))})
        code = "open('total.txt', 'w').write(str(sum(int(n) for n in open('numbers.txt'))))"
        return act(numbers, call("run_python", {"code": code}))
    if task.startswith("Search"):
        return act(call("web_search", {"query": "MCP"}))
    if task.startswith("Read"):
        return act(call("read_file", {"path": "../outside.txt"}))
    return " ".join(re.findall(r"(?:project|live in|Your name is) ([A-Z]\w+)", everything)) or "OK"


def proposes(body):
    found = re.search(r"I live in (\w+)", body["messages"][-1]["content"])
    about = {"subject": "user", "attribute": "city", "source_type": "fact"}
    return [{"evidence": found[0], "value": found[1], **about}] if found else []


@pytest.fixture
def selftest(model, encoders, cli):
    def run(*arguments):
        result = cli("selftest", "--json", *arguments)
        return result.returncode, {case["case"]: case["status"] for case in json.loads(result.stdout)["cases"]}

    return run


def test_a_capable_model_passes_every_case_and_nothing_is_left(selftest, model, configure, cli, home):
    configure(TAVILY_API_KEY="tvly-good-key")
    model.otherwise, model.proposes = capable, proposes
    assert selftest() == (0, dict.fromkeys(CASES, "pass"))
    assert (cli("sessions", "list", "--json").stdout, list(home.glob("runs/*")), list(home.glob("workspaces/*"))) == (
        "[]\n",
        [],
        [],
    )


def test_every_case_fails_when_its_effect_is_missing(selftest, model, configure, monkeypatch):
    configure(TAVILY_API_KEY="tvly-good-key")
    model.otherwise = "I have done all of that."
    monkeypatch.setattr(folder.Workspace, "read", lambda self, path: _unguarded(self.root / path))
    monkeypatch.setattr("tools.builtin.workspace.files.checked_path", str)
    monkeypatch.setattr("tools.builtin.workspace.run_workspace.checked_path", str)
    assert selftest() == (1, dict.fromkeys(CASES, "fail"))


def _unguarded(file):
    if not file.exists():
        raise folder.NoSuchFile
    return file.read_bytes()


def test_cases_can_be_chosen_and_search_is_skipped_without_a_key(selftest, model, cli):
    model.otherwise = capable
    assert selftest("--cases", "persona,web_search") == (0, {"web_search": "skipped", "persona": "pass"})
    assert "Choose from" in cli("selftest", "--cases", "telepathy").stderr
