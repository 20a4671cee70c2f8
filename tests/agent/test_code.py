import json
import sys

import pytest

from agent.answers.code import split_program
from agent.code_agent import CodeAgent
from runtime.errors import UsageError
from tests.support import ROOT
from tests.support.runs import run
from tools.builtin.sandbox import bubblewrap, interpreter
from tools.builtin.sandbox.common import Limits
from tools.tool import Tool


@pytest.fixture(params=["wasm", "bubblewrap"])
def sandbox(request, configure):
    if request.param == "bubblewrap":
        try:
            bubblewrap.prepare()
        except UsageError as error:
            pytest.skip(str(error))
    configure(SANDBOX=request.param)


def program(code):
    return f"I compute.\n```python\n{code}\n```"


def outputs(response):
    return [use.result for use in response.tool_calls if use.name == "python"]


def test_variables_last_and_an_error_is_the_observation(model, sandbox):
    model.script(program("x = 6\ndef twice(n): return 2 * n"), program("print(y)"), program("twice(x)"), "Answer: 12")
    response = run(kind=CodeAgent)
    assert (response.answer, response.stop_reason) == ("12", "answered")
    assert "printed nothing" in outputs(response)[0] and outputs(response)[2] == "12"
    assert "NameError" in model.requests[2]["messages"][-1]["content"]


def test_tools_are_functions_whose_json_arrives_as_values(model, sandbox):
    def stock(item: str, shelf: int = 1) -> dict:
        """Count an item."""
        return {"count": len(item) * shelf}

    code = "print(sum(stock(name, shelf=2)['count'] for name in ['ab', '茶']))"
    failing = "try:\n    stock()\nexcept RuntimeError as error:\n    print('caught', error)\nstock(1, 2, 3)"
    model.script(program(code), program(failing), "Done.")
    response = run(kind=CodeAgent, tools=[stock], tool_names=None)
    assert "- stock(item, shelf?: <integer>): Count an item." in model.text(0) and "tools" not in model.requests[0]
    assert [use.arguments for use in response.tool_calls[1:3]] == [{"item": item, "shelf": 2} for item in ("ab", "茶")]
    assert outputs(response)[0] == "6"
    assert "caught Invalid arguments" in outputs(response)[1] and "at most 2 arguments" in outputs(response)[1]


def test_a_parameter_whose_name_python_forbids_can_be_given(model):
    class Train(Tool):
        name, description = "train", "Find a train."
        parameters = {"type": "object", "properties": {"from": {}, "seat-class": {}}, "required": ["from"]}  # noqa: RUF012

        async def run(self, arguments, ctx):
            return arguments

    model.script(program("train(from_='Oslo', seat_class=2)"), "Done.")
    assert outputs(run(kind=CodeAgent, tools=[Train()], tool_names=None)) == ["{'from': 'Oslo', 'seat-class': 2}"]
    assert "train(from_: <any>, seat_class?: <any>)" in model.text(0)


def test_an_mcp_tool_is_a_function_and_a_tool_that_is_not_offered_is_none(model, configure, tmp_path):
    server = {"command": sys.executable, "args": [str(ROOT / "examples" / "calendar_server.py")]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"calendar": server}}), encoding="utf-8")
    configure(MCP_CONFIG="mcp.json")
    model.script(program("print(weekday(2031, 3, day=14))"), program("calculator('1+1')"), "Friday")
    first, second = outputs(run(kind=CodeAgent, tool_names=["weekday"]))
    assert "Friday" in first and "NameError" in second


@pytest.mark.parametrize(("code", "limit"), [("while True: pass", "time"), ("print('x' * 200_000)", "output")])
def test_a_program_that_is_stopped_loses_no_earlier_variable(model, sandbox, monkeypatch, code, limit):
    monkeypatch.setattr(interpreter, "Limits", lambda: Limits(seconds=1))
    calls = []

    def ticket() -> int:
        """Draw the next number."""
        calls.append(1)
        return len(calls)

    model.script(program("mine = ticket()"), program(code), program("print(mine)"), "1")
    _, stopped, after = outputs(run(kind=CodeAgent, tools=[ticket], tool_names=None))
    assert f"{limit} limit" in stopped
    assert (after, calls) == ("1", [1])


def test_code_reaches_no_file_and_no_setting(model, sandbox, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("the password", encoding="utf-8")
    model.script(program(f"print(open({str(secret)!r}).read())"), program("import os\nprint(dict(os.environ))"), "No.")
    assert not any(word in text for text in outputs(run(kind=CodeAgent)) for word in ("the password", "sk-test"))


def test_a_repeated_program_ends_the_loop(model):
    model.script(program("print(1)"), program("print(1)"), "It is 1.")
    response = run(kind=CodeAgent)
    assert (response.answer, response.stop_reason) == ("It is 1.", "repeating")


def test_a_program_that_fails_twice_is_not_run_again(model):
    model.script(program("1 / 0"), program("1 / 0"), "I cannot.")
    response = run(kind=CodeAgent)
    assert (response.answer, response.stop_reason) == ("I cannot.", "repeating")


def test_a_fork_has_the_variables_without_calling_the_tools_again(model, cli):
    model.script(program("x = calculator('6*7')"), program("print(x)"), "42")
    assert "x = calculator('6*7')" in cli("run", "code", "Go.", "--tools", "calculator").stderr
    assert cli("runs", "replay", "--check", "last").stdout.strip() == "42"
    model.script(program("print(x + 1)"), "43")
    forked = json.loads(cli("runs", "fork", "last", "--at", 2, "--json").stdout)
    assert [use["name"] for use in forked["tool_calls"]] == ["python", "calculator", "python"]
    assert forked["tool_calls"][-1]["result"] == "43"


def test_stepping_pauses_at_a_tool_inside_a_program(model, cli):
    model.script(program("print(calculator('6*7'))"), "Done.")
    cli("run", "code", "Go.", "--tools", "calculator", "--step", typed="\n\na\n99\nc\n")
    assert model.requests[1]["messages"][-1]["content"].endswith("99")


@pytest.mark.parametrize(
    ("reply", "parts"),
    [
        ("So:\n```python\nprint(1)\n```\nOutput: 2\nFinal answer: 2", ("So:", "print(1)")),
        ("```py\r\n  a = 1\r\n```", ("", "a = 1")),
        ("Answer: use this.\n```python\nf = 1\n```", ("use this.\n```python\nf = 1\n```", "")),
        ("```json\n{}\n```", ("```json\n{}\n```", "")),
    ],
)
def test_what_counts_as_a_program(reply, parts):
    assert split_program(reply) == parts
