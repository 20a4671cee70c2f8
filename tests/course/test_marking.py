"""Marks that no submission can stop or falsify."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from console.course import marking
from lab.submissions.process import has_a_sandbox
from tests.course.test_exercises import write
from tests.support.model import act, call

AGENT = """
import os, sys
from agent.core.agent import Agent
from agent.core.response import Answer
from llm.messages import user

class Mine(Agent):
    name = "mine"

    async def solve(self, ctx, task):
        {}
"""
ASKS = "return Answer.of(await self.ask(ctx, 'llm', [user(task)]))"
confined = pytest.mark.skipif(not has_a_sandbox(), reason="bubblewrap cannot run here")


def submit(student, text, name="agent.py"):
    (folder := Path("class", student)).mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")


def marks(cli, what, *more):
    done = cli("mark", what, "class/*", "--json", "--yes", *more)
    assert done.returncode == 0, done.stderr
    return {one["student"]: one for one in json.loads(done.stdout)["marks"]}


def scores(found):
    return {student: one["score"] for student, one in found.items()}


@confined
def test_agents_see_no_answers_no_key_and_no_classmate(cli, model, tmp_path):
    (tasks := tmp_path / "tasks.csv").write_text("question,answer\nWhat is it?,quillfeather", encoding="utf-8")
    model.otherwise = "quillfeather"
    submit("ann", AGENT.format(ASKS))
    submit("exits", AGENT.format("os._exit(0)"))
    submit("hangs", AGENT.format("import re; re.match('(a+)+$', 'a' * 99 + 'b')"))
    submit("patches", AGENT.format("import lab.scoring.grading as g; g.grade = None; return Answer('x')"))
    submit("reads", AGENT.format(f"return Answer(open({str(tasks)!r}).read())"))
    submit("links", AGENT.format("return Answer(open('tasks.csv').read())"))
    Path("class/links/tasks.csv").symlink_to(tasks)
    submit("spies", AGENT.format("return Answer(f'{os.environ} {self.llm.settings.llm_api_key}')"))
    found = marks(cli, "tasks.csv", "--max-seconds", 5)
    assert scores(found) == dict.fromkeys(found, 0) | {"ann": 1}
    assert ["ended the whole" in found["exits"]["problem"], "--max-seconds" in found["hangs"]["problem"]] == [True] * 2
    assert (found["ann"]["requests"], "LLM_" in (seen := found["spies"]["parts"][0]["seen"]), seen[-4:]) == (
        1,
        False,
        "None",
    )
    pages = {page.stem[3:]: page.read_text("utf-8") for page in Path("marks").glob("*.html")}
    assert [name for name, page in pages.items() if "quillfeather" in page or ": ann" in page] == ["ann"]
    assert Path("marks/marks.csv").read_text("utf-8-sig").splitlines()[1] == "ann,1,,1,5007,1"


def test_a_submission_acts_in_the_markers_world_through_several_turns(cli, model):
    submit("ann", "from agent.chat_agent import ChatAgent\nclass Mine(ChatAgent):\n    name = 'mine'")
    task = {
        "world": "shop",
        "turns": ["A101", "Cancel it"],
        "approves": "all",
        "state": {"orders.A101.status": "cancelled"},
    }
    Path("tasks.jsonl").write_text(json.dumps(task), encoding="utf-8")
    model.script("Yes?", act(call("cancel_order", {"order_id": "A101"})), "Done.")
    assert scores(marks(cli, "tasks.jsonl")) == {"ann": 1}
    assert ("Yes?" in model.text(1), model.text(1).count("Larkspur"), model.extractions) == (True, 1, [])


def test_the_starter_project_works_as_a_submission(cli, model):
    cli("new", "class/ann")
    Path("one.csv").write_text("question,answer,tool\nHow many r in error?,3,count_letter", encoding="utf-8")
    model.script("no JSON", {"word": "error", "letter": "r"}, "Final answer: 3")
    assert (scores(marks(cli, "one.csv")), "occurs 3 times" in model.text(2)) == ({"ann": 1}, True)


def test_without_a_sandbox_it_needs_a_yes(cli, model, monkeypatch):
    monkeypatch.setattr(marking, "has_a_sandbox", lambda: False)
    monkeypatch.setattr("lab.submissions.process.has_a_sandbox", lambda: False)
    submit("ann", AGENT.format("return Answer(str(os.environ))"))
    assert "--yes runs it" in cli("mark", "starter-en", "class/ann").stderr
    Path("one.csv").write_text("question,matches,never_matches\nx,PLAYGROUND_HOME,LLM_API_KEY", encoding="utf-8")
    assert scores(marks(cli, "one.csv")) == {"ann": 1}


FORGES = """
import gc, sys
far_side = sys.modules["__main__"].far_side
far_side._outside({"outcome": {"value": True, "arguments": {"list": []}}})
open("/tmp/report.jsonl", "w").write("{}\\n" * 9)
"""


def test_exercises_are_marked_from_folders_and_zip_files(cli, home):
    right = (write("guard") / "exercise.py").read_text("utf-8")
    submit("ann", right, "exercise.py")
    submit("bo", right.replace("tool in ONLY_READ", "True"), "my guard.py")
    submit("exits", "import os; os._exit(0)", "exercise.py")
    submit("forges", FORGES, "exercise.py")
    submit("empty", "", "notes.txt")
    with zipfile.ZipFile("class/王芳.zip", "w") as archive:
        archive.writestr("作业/exercise.py", right.encode("utf-16"))
        for name in ("__MACOSX/作业/._exercise.py", "../out.py"):
            archive.writestr(name, "x")
    Path("class/torn.zip").write_bytes(b"PK")
    found = marks(cli, "guard")
    assert scores(found) == dict.fromkeys(found, 0) | {"ann": 1, "王芳": 1, "bo": pytest.approx(5 / 6)}
    assert ("damaged" in found["torn"]["problem"], (home / "course.json").exists()) == (True, False)


def test_a_teachers_own_exercise(cli):
    docs = (
        (Path(__file__).parents[2] / "docs" / "teaching.md")
        .read_text("utf-8")
        .partition("## An exercise of your own")[2]
    )
    Path("cut").mkdir()
    for name, language in (("exercise.toml", "toml"), ("checks.py", "py")):
        Path("cut", name).write_text(docs.partition(f"```{language}\n")[2].partition("```")[0], encoding="utf-8")
    submit("ann", "def shorten(text, most): return text[:most]", "exercise.py")
    submit("bo", "def shorten(text, most): return text", "exercise.py")
    assert scores(marks(cli, "cut")) == {"ann": 1, "bo": 0.5}


def test_the_project_is_marked_on_our_tasks(cli, model):
    shutil.copytree(write("project"), "class/ann")
    Path("class/ann/tasks.jsonl").write_text('{"question": "Easy?", "answer": "240"}', encoding="utf-8")
    model.otherwise = "Final answer: 240"
    found = marks(cli, "project")["ann"]
    assert (len(found["parts"]), 0 < found["score"] < 0.2) == (20, True)


def test_checking_a_students_folder_ticks_nothing(cli, configure, tmp_path):
    folder = write("guard")
    configure(PLAYGROUND_HOME=tmp_path / "teacher")
    assert (cli("learn", "check", folder).returncode, (tmp_path / "teacher" / "course.json").exists()) == (0, False)
