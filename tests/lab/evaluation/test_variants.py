import csv
import itertools
import json
import threading
from pathlib import Path

import pytest

from lab.evaluation.significance import holm
from lab.projects.prompts import known_prompts
from runtime.context import read_prompt
from runtime.text.strings import money
from tests.lab.evaluation.test_experiments import Page
from tests.support.model import Model, refuse

REACT = ("--agents", "react", "--tools", "calculator")


@pytest.fixture(autouse=True)
def tasks():
    Path("tasks.csv").write_text("question,answer\n" + "".join(f"Task {n}?,42\n" for n in range(8)), encoding="utf-8")


def evaluated(cli, *options):
    done = cli("eval", "tasks.csv", "--json", *options)
    assert done.returncode == 0, done.stderr
    return {row["row"]: row for row in json.loads(done.stdout)["agents"]}


def write_prompt(folder, name, text, encoding="utf-8"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, name).write_text(text, encoding=encoding)


def test_each_agent_runs_on_each_model_and_is_tested_against_direct_on_the_same(cli, model):
    model.otherwise = lambda body: "42" if body["model"] == "big" else "41"
    rows = evaluated(cli, *REACT, "--model", "small,big")
    assert {name: (row["model"], row["against"], row["verdict"]) for name, row in rows.items()} == {
        "direct@small": ("small", "direct@small", "baseline"),
        "react@small": ("small", "direct@small", "tie"),
        "direct@big": ("big", "direct@small", "better"),
        "react@big": ("big", "direct@big", "tie"),
    }
    asked = len(model.requests)
    again = json.loads(cli("experiments", "show", "last", "--against", "small", "--json").stdout)["agents"][3]
    assert (again["against"], again["verdict"], len(model.requests)) == ("react@small", "better", asked)


def test_a_profile_has_its_own_server_key_and_prices(cli, model, configure, home):
    with Model() as other:
        model.otherwise = other.otherwise = "42"
        configure(LLM_PRICE_INPUT=1, LLM_PRICE_OUTPUT=1, PROFILE_FAR_BASE_URL=f"{other.url}/v1", PROFILE_FAR_MODEL="m")
        rows = evaluated(cli, "--agents", "direct", "--model", "scripted,far", "--limit", 1)
        assert (other.seen[-1].headers["authorization"], rows["direct@far"]["model"]) == ("Bearer none", "m")
        assert ["cost" in row for row in rows.values()] == [True, False]

        configure(PROFILE_FAR_API_KEY="sk-far-0123456789", PROFILE_FAR_PRICE_INPUT=2, PROFILE_FAR_PRICE_OUTPUT=1000)
        other.otherwise = "sk-far-0123456789"
        run = json.loads(cli("run", "direct", "Hi", "--model", "far", "--json").stdout)
        assert (run["answer"], run["cost"]) == ("[hidden]", 0.017)
        assert other.seen[-1].headers["authorization"] == "Bearer sk-far-0123456789"


@pytest.mark.parametrize(("name", "message"), [("BASE_URL", "PROFILE_FAR_BASE_URL"), ("KEY", "is not a setting")])
def test_a_wrong_profile_is_named(cli, model, configure, name, message):
    configure(**{f"PROFILE_FAR_{name}": "nonsense"})
    done = cli("run", "direct", "Hi", "--model", "far")
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_folder_of_prompts_is_an_overlay_or_a_variant(cli, model):
    write_prompt("mine", "react.md", "Be careful.")
    write_prompt("other", "React.md", "Be quick.")
    model.otherwise = lambda body: "42" if body["messages"][0]["content"] == "Be careful." else "41"
    assert {name: row["correct"] for name, row in evaluated(cli, *REACT, "--prompts", "mine").items()} == {
        "direct": 0,
        "react": 8,
    }
    rows = evaluated(cli, *REACT, "--prompts", "mine", "--against", "react")
    assert (list(rows), rows["react+mine"]["verdict"]) == (["direct", "react", "react+mine"], "better")
    rows = evaluated(cli, *REACT, "--prompts", "mine", "--prompts", "other", "--against", "mine/")
    assert (list(rows), rows["react+other"]["verdict"]) == (["direct", "react+mine", "react+other"], "worse")
    write_prompt("mine", "react.md", "Be quicker.")
    assert evaluated(cli, *REACT, "--prompts", "mine")["react"]["correct"] == 0


def test_changed_prompts_reach_run_and_chat_and_replay_without_their_folder(cli, model, configure, encoders):
    configure(LLM_TOOL_MODE="prompted")
    write_prompt("mine", "react.md", "请仔细思考，然后用中文回答用户的问题。\r\n", "gbk")
    write_prompt("mine", "tools.md", "Use these: {tools}")
    model.otherwise = "Answer: ok"
    cli("chat", "--agent", "react", "--tools", "calculator", "--prompts", "mine", typed="Hi\n")
    cli("run", "react", "Hi", "--tools", "calculator", "--prompts", "mine")
    assert [
        model.text(n).startswith("请仔细思考，然后用中文回答用户的问题。\n\nUse these: - calc") for n in (0, 1)
    ] == [True] * 2
    Path("mine").rename("gone")
    assert cli("runs", "replay", "--check", "last").stdout == "ok\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("raect.md", "x", "Did you mean react.md?"),
        ("react.md.txt", "x", "Did you mean react.md?"),
        ("revision_task.md", "{task} {drfat}", "nothing fills in {drfat}. This prompt has: {critique} {task}"),
    ],
)
def test_a_wrong_prompt_is_named_before_anything_runs(cli, model, name, text, message):
    write_prompt("mine", name, text)
    done = cli("eval", "tasks.csv", *REACT, "--prompts", "mine")
    assert (done.returncode, message in done.stderr, model.requests) == (2, True, [])


def test_prompts_can_be_listed_shown_and_copied_and_a_copy_is_never_replaced(cli, model):
    write_prompt("mine", "react.md", 'Write \\boxed{answer}, or {"a": 1}.')
    assert "is kept" in cli("prompts", "copy", "mine").stderr
    listed = json.loads(cli("prompts", "list", "--json").stdout)
    assert {one["name"] for one in listed} == {path.stem for path in Path("mine").iterdir()}
    assert cli("prompts", "show", "planner").stdout == Path("mine/planner.md").read_text(encoding="utf-8")
    model.script("ok")
    assert cli("run", "react", "Hi", "--tools", "calculator", "--prompts", "mine").stdout == "ok\n"
    assert model.text(0).startswith("Write \\boxed{answer}")
    assert all(read_prompt(path) == path.read_text(encoding="utf-8").strip() for path in known_prompts().values())


def test_repeats_give_a_spread_and_do_not_narrow_the_interval(cli, model):
    model.otherwise = "42"
    once = evaluated(cli, "--agents", "direct")["direct"]
    always = evaluated(cli, "--agents", "direct", "--repeat", 3)["direct"]
    assert (always["runs"], always["interval"], always["agreement"]) == (24, once["interval"], 1)
    assert len(model.requests) == 24

    turns = itertools.count()
    model.otherwise = lambda body: "41" if "Task 0" in str(body) and next(turns) == 0 else "42"
    mixed = evaluated(cli, "--agents", "direct", "--repeat", 2, "--limit", 2, "--temperature", 0.7)["direct"]
    assert (mixed["accuracy"], mixed["agreement"], round(mixed["spread"], 3)) == (0.75, 0.5, 0.354)
    assert model.requests[-1]["temperature"] == 0.7


def test_many_comparisons_are_corrected_for(cli, model):
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    model.otherwise = lambda body: "42" if body["model"] == "b" else "41"
    verdicts = [
        evaluated(cli, "--agents", "direct", "--limit", 6, "--model", models)["direct@b"]["verdict"]
        for models in ("a,b", "a,b,c")
    ]
    assert verdicts == ["better", "tie"]


def test_jobs_work_on_several_tasks_at_once(cli, model):
    together = threading.Barrier(4, timeout=10)
    model.otherwise = lambda body: together.wait() is not None and "42"
    done = json.loads(cli("eval", "tasks.csv", "--agents", "direct", "--jobs", 4, "--json").stdout)
    assert [(one["task"], one["correct"]) for one in done["results"]] == [(str(n), True) for n in range(1, 9)]


def test_cost_is_readable_and_a_retry_is_a_request(cli, model, configure):
    assert list(map(money, (0, 0.0000123456, 0.05, 1234.5))) == ["0.00", "0.0000123", "0.0500", "1,234.50"]
    model.otherwise = "42"
    assert "cost" not in json.loads(cli("run", "direct", "Hi", "--json").stdout)
    evaluated(cli, "--agents", "direct")
    configure(LLM_PRICE_INPUT=0.002, LLM_PRICE_OUTPUT=0)
    model.script(refuse(500, "busy"), "")
    assert "steps 1 | requests 3 |" in (trace := cli("run", "direct", "Hi").stderr)
    assert "cost 0.0000200" in trace
    assert "0.0000100" in cli("compare", "Hi", "--agents", "direct").stdout
    asked = len(model.requests)
    assert (evaluated(cli, "--agents", "direct")["direct"]["cost"], len(model.requests)) == (0.00008, asked)


def test_a_corrected_answer_is_graded_again_with_no_new_run(cli, model):
    model.otherwise = "Final answer: 41"
    evaluated(cli, "--agents", "direct")
    Path("tasks.csv").write_text(Path("tasks.csv").read_text(encoding="utf-8").replace("42", "41"), encoding="utf-8")
    assert (evaluated(cli, "--agents", "direct")["direct"]["correct"], len(model.requests)) == (8, 8)


def test_the_page_and_the_spreadsheet_keep_text_as_text(cli, model):
    hostile = "=HYPERLINK(1)<script>alert(1)</script>"
    Path("tasks.csv").write_text(f"id,question,answer\n@1,{hostile},Oslo\n2,Where?,Oslo", encoding="utf-8")
    model.otherwise = lambda body: "I do not know." if "Where" in str(body) else f"Final answer: {hostile}"
    shown = cli("eval", "tasks.csv", *REACT, "-o", "report.html")
    assert ("unscored (Expected: Oslo)" in shown.stderr, f"wrong: {hostile}" in shown.stderr) == (True, True)
    page = Page("report.html")
    assert (page.tags & {"script", "img", "link"}, page.attributes & {"src", "href"}) == (set(), set())
    assert ("svg" in page.tags, hostile in page.text, page.text.count("The exact request")) == (True, True, 4)

    cli("runs", "delete", "last")
    assert cli("experiments", "show", "last", "-o", "again.html").returncode == 0
    cli("experiments", "show", "last", "-o", "marks.csv")
    react = list(csv.DictReader(Path("marks.csv").read_text(encoding="utf-8-sig").splitlines()))[1]
    assert (react["model"], react["unscored"], react["'@1 answer"]) == ("scripted", "1", f"'{hostile}")


@pytest.mark.parametrize(
    "options",
    [("-o", "tasks.csv"), ("-o", "a.xlsx"), ("--against", "nobody"), ("--max-cost", 1), ("--max-seconds", "nan")],
)
def test_a_wrong_option_is_refused_before_anything_runs(cli, model, options):
    assert (cli("eval", "tasks.csv", *REACT, *options).returncode, model.requests) == (2, [])


def test_experiments_are_listed_and_a_newer_or_damaged_one_is_refused(cli, model, home):
    model.otherwise = "42"
    first = cli("compare", "6*7", *REACT, "--expect", 42, "-o", "both.csv").stdout
    assert Path("both.csv").read_text("utf-8-sig").splitlines()[2].startswith("react,react,scripted,1,42,42,True")
    assert cli("experiments", "show", "last").stdout == first
    evaluated(cli, "--agents", "direct")
    newest, oldest = json.loads(cli("experiments", "list", "--json").stdout)
    assert (newest["kind"], oldest["rows"]) == ("evaluation", ["direct", "react"])
    file = max((home / "experiments").iterdir())
    for text, message in (('{"version": 99}', "newer"), ('{"version": 1', "damaged")):
        file.write_text(text, encoding="utf-8")
        assert message in cli("experiments", "show", "last").stderr
    cli("experiments", "delete", "last")
    assert len(json.loads(cli("experiments", "list", "--json").stdout)) == 1


def test_a_change_can_be_tested_from_the_menu(cli, model, configure):
    Path("mcp.json").write_text('{"mcpServers": {}}', encoding="utf-8")
    configure(MCP_CONFIG="mcp.json")
    model.otherwise = "42"
    entries = ["12\nreact\n", "10\ntasks.csv\n\nmy-prompts\n\n1\n", "11\n\nmarks.csv", "13\n"]
    done = cli(typed="\n".join(["16", *entries, "0", "0"]))
    assert ("Error" in done.stderr, "react+my-prompts" in done.stdout) == (False, True)
    assert Path("marks.csv").exists() and Path("my-agent/my_agent.py").exists()
