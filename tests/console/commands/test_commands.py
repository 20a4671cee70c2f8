import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from runtime.record.run_store import RunStore
from tests.support import ROOT
from tests.support.loopback import Http
from tests.support.model import calculate, refuse, say, words_of
from tests.support.runs import wait_until

RUN = ("run", "react", "a task", "--tools", "calculator")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals or file modes")


def test_the_answer_alone_goes_to_stdout(cli, model):
    model.script(calculate("6*7"), "It is 42.")
    result = cli(*RUN)
    assert (result.returncode, result.stdout) == (0, "It is 42.\n")
    for line in ("Thought: I need a tool.", 'Action: calculator(expression="6*7")', "Observation: 42", "(6 cached)"):
        assert line in result.stderr


def test_json_has_the_stable_fields_and_the_task_may_be_piped(cli, model):
    model.script(calculate("6*7"), "42")
    result = json.loads(
        cli("run", "react", "-", "--tools", "calculator", "--json", typed="六\r\n七".encode("gbk")).stdout
    )
    assert result.keys() >= {"run_id", "agent", "answer", "stop_reason", "model_calls", "seconds", "citations"}
    assert result["usage"] == {"input_tokens": 10000, "output_tokens": 14, "cached_tokens": 6}
    assert result["tool_calls"] == [
        {"name": "calculator", "arguments": {"expression": "6*7"}, "result": "42", "is_error": False}
    ]
    assert words_of(model.requests[0]["messages"][-1]) == "六\n七"


@pytest.mark.parametrize("reply", [refuse(401, "no"), say("half", finish="length")])
def test_a_failure_is_never_printed_as_an_answer(cli, model, reply):
    model.otherwise = reply
    result = cli(*RUN)
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "reakt", "x"), "Choose from: direct"),
        (("run", "react", " "), "empty"),
        (("run", "react"), "--help"),
        (("run", "react", "x", "--max-steps", "0"), "--max-steps"),
        (("run", "react", "x", "--session", "../x"), "cannot be a name"),
        (("runs", "show", "nothing"), "No run matches"),
        (("runs", "show", __file__), "not a run file"),
        (("tools", "call", "calculator", "{oops"), "JSON object"),
    ],
)
def test_wrong_usage_exits_2_with_the_fix(cli, model, arguments, message):
    result = cli(*arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_outside_text_is_neither_markup_nor_escapes(cli, model):
    hostile = "[bold]x[/nope] :smile: \x1b]0;title\x07\x9b2J"
    model.script(calculate(hostile), hostile)
    result = cli(*RUN)
    shown = result.stdout + result.stderr + cli("runs", "show", "last", "-v").stdout
    assert result.stdout.startswith("[bold]x[/nope] :smile: \\x1b")
    assert not set(shown) & set("\x1b\x07\x9b")


def test_runs_list_show_and_replay(cli, model):
    model.script(
        "draft\nsame", {"critique": "Weak.", "approved": False}, "final\nsame", {"critique": "", "approved": True}
    )
    run_id = json.loads(cli("run", "reflection", "Write", "--tools", "", "--json").stdout)["run_id"]
    assert [run["run_id"] for run in json.loads(cli("runs", "list", "--json").stdout)] == [run_id]
    assert run_id in cli("runs", "list").stdout
    shown = cli("runs", "show", run_id[:5]).stdout
    assert "- draft" in shown
    assert "+ final" in shown
    assert cli("runs", "replay", "last").stdout == "final\nsame\n"


def test_tools_call(cli):
    good, bad = (cli("tools", "call", "calculator", json.dumps({"expression": e}), "--json") for e in ("2^8", "1/0"))
    assert (good.returncode, json.loads(good.stdout)) == (0, {"result": "256", "is_error": False})
    assert (bad.returncode, json.loads(bad.stdout)["is_error"]) == (1, True)


@pytest.mark.parametrize("encoding", ["ascii", "gbk", "big5"])
def test_printing_survives_a_narrow_terminal(spawn, model, encoding):
    model.script(calculate("２×３"), "简體 😀 6")
    process = spawn("main.py", *RUN, PYTHONIOENCODING=encoding, PLAYGROUND_LANG="zh-Hans")
    output, _ = process.communicate()
    assert (process.returncode, output.strip()) == (0, "简體 😀 6".encode(encoding, "replace"))


@posix_only
def test_ctrl_c_stops_the_run_but_not_the_menu(spawn, model, home):
    Path("mcp.json").write_text('{"mcpServers": {}}', encoding="utf-8")
    model.script(Http("", delay=30), "second answer")
    process = spawn("main.py", MCP_CONFIG="mcp.json")
    process.stdin.write(b"1\nslow\n1\nquick\n0\n")
    process.stdin.flush()
    wait_until(lambda: model.requests)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[0] == b"second answer\n"
    assert process.returncode == 0
    assert RunStore(home).open(str(RunStore(home).paths()[-1])).end.stop_reason == "interrupted"


def test_help_and_the_menu_load_no_heavy_library():
    code = "import sys, main, console.menus.main_menu, console.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not set(loaded) & {"httpx2", "mcp", "pydantic", "numpy", "tiktoken", "huggingface_hub"}


@pytest.mark.parametrize(
    ("task", "tools", "flagged"),
    [
        ("What do my documents say?", "rag_query", True),
        ("Hello!", "rag_query", False),
        ("My files?", "calculator", False),
    ],
)
def test_an_answer_that_skipped_the_documents_is_flagged(cli, model, task, tools, flagged):
    model.script("They say 10:00.")
    assert ("did not search" in cli("run", "react", task, "--tools", tools).stderr) == flagged
