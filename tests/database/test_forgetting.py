"""What is forgotten is in no byte under the home folder, and is never sent again."""

import json
from pathlib import Path

import pytest

from console import approving
from database.forgetting import sweep
from runtime.record.run_store import RunStore, id_of
from tests.support.model import act, call

CHAT = ("chat", "--tools", "rag_query,memory_forget")


def holding(home, word):
    forms = word.lower().encode(), json.dumps(word.lower())[1:-1].encode()
    files = filter(Path.is_file, home.rglob("*"))
    return [path.name for path in files if any(form in path.read_bytes().lower() for form in forms)]


@pytest.fixture(params=[("I live in Zwolle", "Zwolle"), ("我住在景德镇", "景德镇")])
def town(request, cli, model, encoders, home):
    """It has reached a memory, two conversations, an experiment and the input history."""
    said, town = request.param
    fact = {"evidence": said, "subject": "user", "attribute": "home", "value": town, "source_type": "fact"}
    model.proposes = lambda body: [fact] * (said in body["messages"][-1]["content"])
    model.otherwise = f"{town.upper()} is lovely."
    cli(*CHAT, typed=f"{said}\nMy cat is Biscuit\n")
    cli(*CHAT, typed="Where is my home?\n")
    cli("compare", said, "--agents", "direct")
    (home / "input-history.txt").write_text(f"\n# then\n+{said}\n\n# now\n+My cat is Biscuit\n", encoding="utf-8")
    model.otherwise = "Fine."
    assert len(holding(home, town)) > 5
    return town


def assert_the_rest_is_kept(cli, home):
    replays = [cli("runs", "replay", id_of(path)) for path in RunStore(home).paths()]
    assert {replay.returncode for replay in replays} == {0}
    assert any("have been forgotten" in replay.stderr for replay in replays)
    assert {"playground.db", "input-history.txt"} <= {name.removesuffix("-wal") for name in holding(home, "Biscuit")}
    (experiment,) = json.loads(cli("experiments", "list", "--json").stdout)
    assert cli("experiments", "show", experiment["id"]).returncode == 0


def test_a_forgotten_memory_is_nowhere(cli, model, home, town):
    assert "Conversations: 2" in cli("memory", "forget", "last").stderr
    cli(*CHAT, "--resume", typed="Where is my home?\n")
    assert (holding(home, town), town.upper() in model.text(-1).upper()) == ([], False)
    assert_the_rest_is_kept(cli, home)


def test_forgetting_that_is_stopped_halfway_loses_nothing_and_can_be_finished(cli, home, town, monkeypatch):
    replace, replaced = sweep.write_whole, []

    def stops_at_the_third(path, data):
        if len(replaced) == 2:
            raise KeyboardInterrupt
        replaced.append(replace(path, data))

    with monkeypatch.context() as patch:
        patch.setattr(sweep, "write_whole", stops_at_the_third)
        assert cli("memory", "forget", "last").returncode != 0
    cli("memory", "forget", "last")
    assert holding(home, town) == []
    assert_the_rest_is_kept(cli, home)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_chat_forgets_with_approval_also_in_the_open_conversation(cli, model, home, town, monkeypatch, answer):
    monkeypatch.setattr(approving, "at_terminal", lambda: True)
    model.script(act(call("memory_forget", {"topic": "home"})))
    said = cli(*CHAT, "--resume", typed=f"Please forget where I live\n{answer}\nWhere is my home?\n").stderr
    assert "It forgets this for good: home" in said
    assert [bool(holding(home, town)), town.upper() in model.text(-1).upper()] == [answer == "n"] * 2


def test_a_removed_document_is_nowhere_and_stays_out(cli, model, encoders, docs, home):
    docs.write("secret.md", "The safe opens with the word quillfeather, as Marguerite told us.")
    docs.write("open.md", "The library opens at nine.")
    cli("rag", "index", docs)
    model.script(act(call("rag_query", {"query": "safe"})), "Marguerite says that it is quillfeather [1].", "Fine.")
    cli(*CHAT, typed="How does the safe open?\n")
    cli("rag", "remove", docs / "secret.md")
    cli("rag", "index")
    cli(*CHAT, "--resume", typed="Again?\n")
    assert (holding(home, "quillfeath"), holding(home, "Marguerit"), "quillfeather" in model.text(-1)) == (
        [],
        [],
        False,
    )
    assert "nine" in cli("rag", "search", "library").stdout
    cli("rag", "index", docs / "secret.md")
    assert "quillfeather" in cli("rag", "search", "safe").stdout


def test_resetting_a_session_with_its_runs_takes_its_experiments(cli, model, home):
    model.otherwise = "Fine."
    cli("compare", "Is quillfeather a word?", "--agents", "direct")
    cli("sessions", "reset", "default", "--runs", "--yes")
    assert holding(home, "quillfeather") == []
