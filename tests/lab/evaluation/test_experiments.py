import json
import threading
from html.parser import HTMLParser
from pathlib import Path

import pytest

from agent.react_agent import ReActAgent
from lab.evaluation.result import Result
from lab.evaluation.rows import Row
from lab.evaluation.significance import sign_test, wilson_interval
from lab.evaluation.summary import summarise
from llm.scripted import ScriptedLLM, tool_call
from tests.support import ROOT
from tests.support.model import act, calculate, call, refuse, words_of

EXAMPLES = ROOT / "examples"
REACT = ("--agents", "react", "--tools", "calculator")


def question_of(body):
    return words_of(body["messages"][1]).partition("\n")[0]


def needs_its_calculator(body):
    """Right with a tool, wrong without."""
    last = body["messages"][-1]
    if last["role"] == "tool":
        return f"It is {last['content']}."
    return calculate(question_of(body)) if "tools" in body else "About 1000."


@pytest.fixture
def model(model):
    model.otherwise = needs_its_calculator
    return model


def test_compare_is_fair_runs_at_once_and_shows_a_failure_beside_the_rest(cli, model, configure):
    configure(REACT_AGENT_MODEL="special", PLANNER_MODEL="special")
    together = threading.Barrier(3, timeout=10)

    def first_call(body):
        together.wait()
        return refuse(400, "no plans") if "response_format" in body else needs_its_calculator(body)

    model.script(*[first_call] * 3)
    compared = cli("compare", "6*7", "--agents", "react,plan", "--tools", "calculator", "--expect", 42, "--json")
    rows = [(row["agent"], row["correct"], row["stop_reason"]) for row in json.loads(compared.stdout)]
    assert rows == [("direct", False, "answered"), ("react", True, "answered"), ("plan", False, "error")]
    assert (compared.returncode, {request["model"] for request in model.requests}) == (0, {"scripted"})


def test_compare_neither_reads_nor_writes_memories(cli, model, encoders):
    cli("memory", "add", "I keep bees", "--type", "note")
    model.otherwise = "ok"
    table = cli("compare", "I keep bees and goats", "--agents", "chat", "--tools", "calculator,memory_add").stdout
    assert "Stop reason" in table
    assert [words_of(request["messages"][-1]) for request in model.requests] == ["I keep bees and goats"] * 2
    assert ("memory_add" in json.dumps(model.requests), model.extractions) == (False, [])


def write_tasks(count):
    lines = [json.dumps({"id": f"t{n}", "question": f"{n}*7", "answer": n * 7}) for n in range(1, count + 1)]
    Path("tasks.jsonl").write_text("\n".join(lines), encoding="utf-8")


def evaluated(cli, *options):
    return {
        row["agent"]: row for row in json.loads(cli("eval", "tasks.jsonl", *REACT, "--json", *options).stdout)["agents"]
    }


def test_a_small_difference_is_a_tie_and_a_large_one_is_not(cli, model):
    write_tasks(8)
    few, many = evaluated(cli, "--limit", 3)["react"], evaluated(cli)["react"]
    assert (few["difference"], few["verdict"], many["wins"], many["verdict"]) == (1, "tie", 8, "better")
    assert len(model.requests) == 8 * 3
    report = cli("eval", "tasks.jsonl", *REACT).stdout
    assert ("100% (8/8)" in report, "68% - 100%" in report, report.lstrip().startswith("Agent")) == (True, True, True)
    evaluated(cli, "--limit", 1, "--model", "another")
    evaluated(cli, "--limit", 1, "--fresh")
    assert len(model.requests) == 10 * 3


def test_an_evaluation_resumes_after_a_kill_and_counts_its_errors(cli, model, spawn):
    write_tasks(4)
    process = spawn("main.py", "eval", "tasks.jsonl", *REACT)

    def unreliable(body):
        question = question_of(body)
        if question == "3*7":
            process.kill()
        return refuse(400, "no") if question == "1*7" else needs_its_calculator(body)

    model.otherwise = unreliable
    process.wait()
    model.otherwise = needs_its_calculator
    model.seen.clear()
    react = evaluated(cli)["react"]
    assert (react["tasks"], react["correct"], react["errors"]) == (4, 3, 1)
    assert set(map(question_of, model.requests)) == {"3*7", "4*7"}
    assert evaluated(cli)["react"]["errors"] == 0


def test_statistics_match_published_values():
    assert wilson_interval(8, 10) == pytest.approx((0.490, 0.943), abs=0.001)
    assert (sign_test(0, 0), sign_test(5, 0), round(sign_test(9, 1), 4)) == (1, 0.0625, 0.0215)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, value in attributes if not value.startswith("#run")}

    def handle_data(self, data):
        self.text += data


def test_the_exported_page_loads_nothing_and_recorded_text_stays_text(cli, model):
    hostile = '</pre><script src="x"></script><img src=x onerror=alert(1)>{{ 7 }}'
    model.otherwise = lambda body: (
        act(call(hostile, {hostile: 1})) if len(body["messages"]) == 2 and "tools" in body else hostile
    )
    cli("compare", hostile, *REACT, "--expect", "x", "-o", "both.html")
    cli("runs", "export", "last", "-o", "one.html")
    for page in (Page("both.html"), Page("one.html")):
        assert not page.tags & {"script", "img", "link", "iframe"}
        assert not page.attributes & {"src", "href", "onerror"}
        assert (hostile in page.text, "stream_options" in page.text) == (True, True)
    assert ["table" in Page(name).tags for name in ("both.html", "one.html")] == [True, False]


def test_a_plugin_paradigm_runs_compares_and_replays(cli, model):
    plugin = ("--plugin", EXAMPLES / "majority_agent.py")
    assert cli("run", "majority", "6*7", "--tools", "calculator", *plugin).stdout == "It is 42.\n"
    assert "--plugin" in cli("runs", "replay", "last", "--check").stderr
    assert cli(*plugin, "runs", "replay", "last", "--check").stdout == "It is 42.\n"
    rows = json.loads(cli("compare", "6*7", "--agents", "majority", "--tools", "calculator", *plugin, "--json").stdout)
    assert [row["model_calls"] for row in rows] == [1, 6]


def test_a_plugin_tool_runs_and_replays_without_its_file(cli, model):
    model.script(act(call("count_letter", {"text": "strawberry", "letter": "r"})))
    ran = cli("run", "react", "r?", "--tools", "count_letter", "--plugin", EXAMPLES / "letter_tool.py")
    assert ran.stdout == cli("runs", "replay", "last").stdout == "It is 3.\n"


@pytest.mark.parametrize(
    ("code", "message"), [("x = 1\n1 / 0", "line 2"), ("def (", "SyntaxError"), ("x = 1", "has no Agent")]
)
def test_a_broken_plugin_is_explained(cli, code, message):
    Path("mine.py").write_text(code, encoding="utf-8")
    result = cli("tools", "list", "--plugin", "mine.py")
    assert (result.returncode, message in result.stderr) == (2, True)


def test_the_scripted_model_is_public():
    both = tool_call("calculator", expression="1") + tool_call("calculator", expression="2")
    llm = ScriptedLLM([both, "done"])
    response = ReActAgent(llm=llm, tool_names=["calculator"]).run_sync("x")
    assert ([use.result for use in response.tool_calls], llm.requests[0]["model"]) == (["1", "2"], "scripted")


def test_the_lab_is_in_the_menu(cli, model, configure):
    Path("mcp.json").write_text('{"mcpServers": {}}', encoding="utf-8")
    configure(MCP_CONFIG="mcp.json")
    entries = [
        "1\n6*7\n42\nreact",
        "3\n2\n6*7\nc",
        "4",
        "5\n\n2\n",
        "6\n",
        "7\n\n2\n43\n\n\nn",
        "8\n\n",
        "9\n\n",
        "2\n\n1\nreact",
    ]
    result = cli(typed="\n".join(["16", *entries, "0", "0"]))
    assert "Error" not in result.stderr
    assert ("It is 43." in result.stdout, "95% interval" in result.stdout, Path("run.html").exists()) == (
        True,
        True,
        True,
    )


def test_fresh_spares_the_other_tasks(cli, model):
    write_tasks(2)
    for options in ((), ("--fresh", "--limit", 1), ()):
        evaluated(cli, *options)
    assert len(model.requests) == 3 * 3


def test_compare_warns_of_a_cut_prompt_and_checks_its_output_first(cli, model):
    model.otherwise = "ok"
    assert (cli("compare", "x", *REACT, "-o", "nowhere/page.html").returncode, model.requests) == (2, [])
    assert "cut the prompt" in cli("compare", "word " * 9000, *REACT).stderr


def test_a_reader_that_stops_early_does_not_lose_the_results(cli, model, spawn):
    model.otherwise = "42"
    process = spawn(
        "main.py", "eval", "starter-en", "--agents", "direct", "--tools", "", "--limit", 1, "-o", "all.html"
    )
    process.stdout.close()
    process.wait(60)
    assert (Path("all.html").exists(), len(json.loads(cli("experiments", "list", "--json").stdout))) == (True, 1)


def test_the_whole_command_has_a_limit_and_goes_on_from_there(cli, model):
    model.otherwise, command = "42", ("eval", "starter-en", "--agents", "direct", "--tools", "", "--jobs", 8)
    stopped = cli(*command, "--total-tokens", 20_000)
    assert (stopped.returncode, "--total-tokens" in stopped.stderr, len(model.requests)) == (1, True, 4)
    assert ("needs prices" in cli(*command, "--total-cost", 1).stderr, cli(*command).returncode) == (True, 0)
    assert len(model.requests) == 12  # no reply was paid for twice


def test_a_run_that_is_being_scored_when_the_limit_is_reached_is_kept(cli, model):
    slow = {"scorer": "tests", "tests": "import time\ntime.sleep(1)\nassert x == 1"}
    tasks = [json.dumps({"question": f"Set x, try {number}."} | slow) for number in range(3)]
    Path("slow.jsonl").write_text("\n".join(tasks), encoding="utf-8")
    model.otherwise = "```python\nx = 1\n```"
    command = ("eval", "slow.jsonl", "--agents", "direct", "--tools", "", "--jobs", 3)
    assert "--total-tokens" in cli(*command, "--total-tokens", 1).stderr
    assert ("1 of 3 runs are done" in cli(*command).stderr, len(model.requests)) == (True, 3)


def test_classmates_do_not_change_a_verdict():
    def verdict_among(count):
        rows = [Row(name, name, "m") for name in ("direct", *(f"student{number}/mine" for number in range(count)))]
        results = [
            Result(row.name, "", row.name != "direct", False, "", 0, 0, "", row.name) for row in rows for _ in range(6)
        ]
        return summarise(rows, results, 1, None)[1].verdict

    assert [verdict_among(1), verdict_among(40)] == ["better", "better"]
