"""Every home folder here was written by a release, and must open whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

from agent.core.session import Session
from lab.evaluation.progress import read_progress
from lab.replay.calls import model_calls
from runtime.record.run_store import RunStore, id_of
from tests.support.server import serving
from web.app import create_app
from web.page.views.begun import begun_in


@pytest.fixture(params=sorted(Path(__file__).parent.glob("home-*")), ids=lambda path: path.name, autouse=True)
def stored(request, home, encoders):
    shutil.copytree(request.param, home)
    return request.param.name


def result(cli, *arguments):
    done = cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_run_replays_and_exports(cli, home, stored, tmp_path):
    ids = list(map(id_of, RunStore(home).paths()))
    replayed = [result(cli, "runs", "replay", run_id) for run_id in ids]
    assert [run["answer"] for run in replayed] == [RunStore(home).open(run_id).end.answer for run_id in ids]
    assert len({run["agent"] for run in replayed}) == (10 if stored < "home-3" else 14)  # with memory extraction
    assert cli("runs", "export", *ids, "-o", tmp_path / "page.html").returncode == 0


def test_a_run_of_each_of_the_four_agents_can_be_forked_at_its_last_call(cli, home, model):
    model.otherwise = lambda body: {"steps": ["a"], "critique": "", "approved": True}
    recordings = {(run := RunStore(home).open(id_of(path))).start.agent: run for path in RunStore(home).paths()}
    for run in map(recordings.get, ("react", "plan", "reflection", "chat")):
        forked = result(cli, "runs", "fork", run.start.run_id, "--at", len(model_calls(run)))
        assert (forked["parent"], forked["stop_reason"]) == (run.start.run_id, "answered")


def test_documents_are_found_without_being_embedded_again(cli, encoders):
    assert result(cli, "rag", "search", "telescope")["results"][0]["source"] == "/documents/library.md"
    assert encoders.embedded[1:] == ["telescope"]  # the first shows that the model is the same


def test_memories_keep_their_history_also_through_an_export(cli, home):
    cli("memory", "import", home / "exported-memories.jsonl", "--session", "copy")
    for session in ("工作", "copy"):
        found = result(cli, "memory", "search", "home", "--session", session)["results"][0]
        assert [one["value"] for one in result(cli, "memory", "history", found["id"], "--session", session)] == [
            "Oslo",
            "Ghent",
        ]


def test_the_conversation_goes_on_with_its_persona_and_files(cli, model):
    model.script("Still here.")
    cli("chat", "--agent", "workspace", "--session", "工作", "--resume", "--tools", "read_file", typed="Hello\n")
    assert all(kept in model.text(0) for kept in ("I live in Oslo", "Be brief.", "uploads/table.csv"))
    assert Session("工作").workspace.read("报告.txt").decode() == "四十二"


def test_the_notes_on_a_long_conversation_are_kept(cli, model, stored):
    model.script("Still here.")
    cli("chat", "--session", "long", "--resume", "--tools", "", typed="Hello\n")
    assert ("my own words.\nThe locker is number 4417." in model.text(0)) == (stored >= "home-3")


def test_finished_evaluation_results_are_read(home):
    (file,) = home.glob("evaluations/*.jsonl")
    assert [one.result.answer for one in read_progress(file).values()] == ["42"]


def test_every_experiment_opens_and_exports(cli, stored, tmp_path):
    listed = result(cli, "experiments", "list")
    assert [one["kind"] for one in listed] == ([] if stored == "home-1" else ["comparison", "evaluation"])
    for one in listed:
        assert result(cli, "experiments", "show", one["id"])["results"][0]["extracted"] == "42"
        assert cli("experiments", "show", one["id"], "-o", tmp_path / "page.html").returncode == 0


def test_progress_in_the_course_is_kept(cli, stored):
    done = [item["name"] for item in result(cli, "learn") if item["done"]]
    assert done == (["react"] if stored >= "home-3" else [])


def test_a_stopped_evaluation_resumes(model, stored):
    model.otherwise = "42"
    assert len(stopped := begun_in("default")) == (stored >= "home-4")
    with serving(create_app()) as api:
        assert all(api.post(f"/page/evaluate/resume?id={one}").status_code == 200 for one in stopped)
