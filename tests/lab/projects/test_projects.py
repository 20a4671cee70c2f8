import csv
import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support import ROOT

HEAD = """
import sys, time
from pathlib import Path
from agent.core.agent import Agent
from agent.core.response import Answer
from llm.messages import user
HERE = Path(__file__).parent
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_agent(path, solve, top="", name="mine"):
    body = textwrap.indent(solve, " " * 8)
    write(
        path, f"{HEAD}{top}\nclass Mine(Agent):\n    name = {name!r}\n    async def solve(self, ctx, task):\n{body}\n"
    )


@pytest.fixture(autouse=True)
def model(model, configure):
    write("tasks.csv", "question,answer\nFirst?,42\nSecond?,42")
    write("mcp.json", '{"mcpServers": {}}')
    configure(MCP_CONFIG="mcp.json")
    model.otherwise = "41"
    return model


def marks(cli, *options):
    done = cli("eval", "tasks.csv", "--json", *options)
    assert done.returncode == 0, done.stderr
    return {row["row"]: row["correct"] for row in json.loads(done.stdout)["agents"]}


def test_a_new_project_passes_its_tests_runs_replays_and_is_in_the_menu(cli, model, configure):
    assert "your rights" in cli("new", "我的 agent").stderr
    assert (cli("test", "我的 agent").stdout.count("[pass]"), model.requests) == (2, [])
    assert cli("new", "我的 agent").returncode == 2
    plugin = ("--plugin", "我的 agent")
    model.otherwise = lambda body: {"word": "nevertheless", "letter": "e"} if "response_format" in body else "4"
    assert "occurs 4 times" in cli("run", "mine", "How many?", *plugin).stderr
    assert cli("runs", "replay", "--check", "last", *plugin).stdout == "4\n"
    assert "14 mine" in " ".join(cli(*plugin, typed="0\n").stderr.split())
    rows = json.loads(cli("eval", "我的 agent/tasks.csv", *plugin, "--json").stdout)["agents"]
    assert [(row["row"], row["errors"]) for row in rows] == [("direct", 0), ("mine", 0)]

    write("我的 agent/my_tools.py", "def count_letter(text: str, letter: str) -> int:\n    'Count.'\n    return 0")
    failed = cli("test", "我的 agent")
    assert (failed.returncode, 'assert "occurs 3 times"' in failed.stdout) == (1, True)


@pytest.mark.slow
def test_pytest_runs_the_tests_of_a_new_project(cli, configure):
    cli("new", "mine")
    configure(PYTHONPATH=ROOT)
    assert "2 passed" in subprocess.run([sys.executable, "-m", "pytest", "mine"], capture_output=True, text=True).stdout


def test_a_class_is_marked_and_each_bad_submission_fails_alone(cli, monkeypatch):
    monkeypatch.setattr("lab.submissions.remote_agent.MAX_LOADING_SECONDS", 12)
    for student, number in (("ann", 42), ("bo", 7)):
        write(f"class/{student}/helper.py", f"NUMBER = {number}")
        write(f"class/{student}/tools.py", "import helper\ndef tell() -> int:\n    'Tell.'\n    return helper.NUMBER")
        solve = "print('debug'); sys.stdout.write('more')\nreturn Answer((await self.call_tool(ctx, 'tell')).result)"
        write_agent(f"class/{student}/agent.py", solve, top="from tools import tell\n__tools__ = [tell]\nprint('hi')")
    write_agent("class/exits/a.py", "sys.exit(3)")
    write_agent("class/misnames/a.py", "await self.call_tool(ctx, 'tell')")
    write_agent("class/sleeps/a.py", "time.sleep(20)")
    write_agent("class/spins/a.py", "while True: pass")
    write_agent(
        "class/swallows/a.py",
        "while True:\n    try: await self.ask(ctx, 'llm', [user('x')])\n    except Exception: pass",
    )
    write_agent("class/number/a.py", "return Answer(42)")
    write_agent("class/unborn/a.py", "pass")
    write(
        "class/unborn/b.py",
        "from a import Mine\ndef init(self, **options):\n    while True: pass\nMine.__init__ = init",
    )
    write("class/hangs/a.py", "while True: pass")
    write("class/typo/a.py", "def (")
    write("class/zipped.zip", "PK")
    limits = ("--max-seconds", 4, "--max-calls", 3, "--limit", 1)
    found = marks(cli, "--plugin", *sorted(Path("class").iterdir()), *limits, "--yes", "-o", "marks.csv")
    assert (found.pop("ann/mine"), len(found), set(found.values())) == (1, 12, {0})
    rows = {row["row"]: row for row in csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())}
    assert (rows["bo/mine"]["1 answer"], rows["swallows/mine"]["requests_per_task"]) == ("7", "3")
    causes = {
        "exits/mine": "SystemExit",
        "misnames/mine": "no tool called tell",
        "sleeps/mine": "--max-seconds 4",
        "spins/mine": "--max-seconds 4",
        "swallows/mine": "--max-calls 3",
        "number/mine": "holds a text",
        "unborn/mine": "--max-seconds 4",
        "hangs/-": "still running",
        "typo/-": "SyntaxError",
        "zipped/-": "damaged",
    }
    assert [name for name, cause in causes.items() if cause not in rows[name]["first_error"]] == []


def test_two_files_with_one_agent_name_both_take_part_also_through_a_pattern(cli):
    write_agent("some/one.py", "return Answer('42')")
    write_agent("some/two.py", "return Answer('7')")
    assert marks(cli, "--plugin", "some/*", "--agents", "mine", "--yes") == {"direct": 0, "one/mine": 2, "two/mine": 0}
    assert "one/mine, two/mine" in cli("run", "mine", "x", "--plugin", "some/*").stderr
    assert cli("run", "two", "x", "--plugin", "some/*").stdout == "7\n"
    assert cli("runs", "replay", "--check", "last", "--plugin", "some/two.py").stdout == "7\n"


@pytest.mark.parametrize("plugin", ["mine", "mine/a.py"])
@pytest.mark.parametrize(
    ("file", "text", "solve"),
    [
        ("mine/_helper.py", "X = '{}'", "import _helper\nreturn Answer(_helper.X)"),
        ("mine/parts/deep.py", "X = '{}'", "from .parts import deep\nreturn Answer(deep.X)"),
        ("mine/prompts/p.md", "{}", "return Answer(ctx.prompt(HERE / 'prompts' / 'p.md'))"),
        ("elsewhere.txt", "{}", "return Answer(open('elsewhere.txt').read())"),
    ],
)
def test_an_edit_to_any_file_that_a_plugin_reads_makes_its_results_stale(cli, model, plugin, file, text, solve):
    write_agent("mine/a.py", solve)
    found, options = [], ("--plugin", plugin, "--agents", "mine")
    for answer in (42, 43):
        write(file, text.format(answer))
        found.append(marks(cli, *options, "-o", "mine/report.html")["mine"])
    assert (found, len(model.requests)) == ([2, 0], 2)
    assert "Resuming: 4 of 4" in cli("eval", "tasks.csv", *options).stderr


def test_a_plugins_own_prompt_can_be_a_variant(cli):
    write_agent("mine/a.py", "return Answer(ctx.prompt(HERE / 'prompts' / 'p.md'))")
    write("mine/prompts/p.md", "41")
    write("new/p.md", "42")
    assert marks(cli, "--plugin", "mine", "--prompts", "new", "--against", "mine") == {
        "direct": 0,
        "mine": 0,
        "mine+new": 2,
    }


@pytest.mark.parametrize(
    ("plugin", "declared", "tools"),
    [("p/a.py", "", {"helper"}), ("p/a.py", "__tools__ = [imported]", {"imported"}), ("p", "", set())],
)
def test_a_project_says_which_functions_are_tools(cli, plugin, declared, tools):
    write("p/other.py", "def imported() -> int:\n    'Doc.'")
    write_agent("p/a.py", "pass", top=f"from other import imported\ndef helper() -> int:\n    'Doc.'\n{declared}")
    listed = {tool["name"] for tool in json.loads(cli("tools", "list", "--plugin", plugin, "--json").stdout)}
    assert listed & {"helper", "imported"} == tools


@pytest.mark.parametrize(
    ("limit", "requests"), [("--max-calls=4", 4), ("--max-tokens=6000", 2), ("--max-cost=0.012", 3)]
)
def test_a_budget_stops_any_agent(cli, model, configure, limit, requests):
    configure(LLM_PRICE_INPUT=1, LLM_PRICE_OUTPUT=1)
    write_agent("loop.py", "while True: await self.ask(ctx, 'llm', [user('x')])")
    done = cli("run", "mine", "x", "--plugin", "loop.py", limit, "--json")
    assert (done.returncode, len(model.requests)) == (1, requests)
    assert limit.replace("=", " ") in json.loads(done.stdout)["error"]


def test_an_evaluation_has_a_budget_by_default_and_a_smaller_one_is_not_given_old_results(cli, model):
    write_agent("loop.py", "while True: await self.ask(ctx, 'llm', [user('x')])")
    marks(cli, "--plugin", "loop.py", "--agents", "mine", "--limit", 1)
    assert len(model.requests) == 51
    write_agent("loop.py", "for _ in range(3): await self.ask(ctx, 'llm', [user('x')])\nreturn Answer('42')")
    found = [marks(cli, "--plugin", "loop.py", "--agents", "mine", "--max-calls", most)["mine"] for most in (3, 2)]
    assert found == [2, 0]


def test_lines_of_parallel_phases_say_whose_they_are(cli):
    trace = cli("run", "majority", "x", "--tools", "", "--plugin", ROOT / "examples" / "majority_agent.py").stderr
    assert sorted(line for line in trace.splitlines() if "Result" in line) == [
        f"[attempt {n}] Result: 41" for n in (1, 2, 3)
    ]


def test_an_agent_that_starts_another_is_held_to_the_same_model_and_budget(cli, model):
    write_agent("a.py", "while True: await DirectAgent().run(task)", top="from agent.direct_agent import DirectAgent")
    done = json.loads(cli("run", "mine", "x", "--plugin", "a.py", "--model", "m", "--max-calls", 2, "--json").stdout)
    assert ([request["model"] for request in model.requests], done["usage"]["output_tokens"]) == (["m", "m"], 14)
    assert cli("runs", "show", done["run_id"]).returncode == 0


def test_single_files_with_one_tool_name_each_use_their_own(cli):
    for student, number in (("ann", 7), ("bo", 42)):
        tool = f"def tell() -> int:\n    'Tell.'\n    return {number}"
        write_agent(f"class/{student}.py", "return Answer((await self.call_tool(ctx, 'tell')).result)", top=tool)
    assert marks(cli, "--plugin", "class/*", "--agents", "mine", "--yes") == {"direct": 0, "ann/mine": 0, "bo/mine": 2}
