import json
import threading
from pathlib import Path

import pytest

from agent.chat_agent import ChatAgent
from memory.keeper import get_memory_keeper
from memory.memory_store import get_memory_store
from memory.sentences import sentences_of
from runtime.record.run_store import RunStore, summarise
from tests.support.model import act, call, refuse
from tests.support.runs import wait_until

pytestmark = pytest.mark.usefixtures("encoders")
CHAT = ("chat", "--tools", "")


def home_town(body):
    """Proposes the last word of what the user said as where they live."""
    said = body["messages"][-1]["content"].rpartition("\n1. ")[2]
    found = {"evidence": 1, "subject": "user", "attribute": "city", "value": said.split()[-1], "source_type": "fact"}
    return [found] if said.startswith("I ") else []


@pytest.fixture
def model(model):
    model.otherwise, model.proposes = "ok", home_town
    return model


def listed(cli, *options):
    return json.loads(cli("memory", "list", "--json", *options).stdout)


def test_told_then_corrected_then_asked_in_three_starts(cli, model, configure, home):
    configure(MEMORY_MODEL="careful")
    traces = [cli(*CHAT, typed=f"{said}\n").stderr for said in ("I live in Taipei", "I moved to Berlin", "My city?")]
    assert ["saved city" in traces[0], "replaced city: Taipei" in traces[1], "nothing to save" in traces[2]] == [
        True
    ] * 3
    [memory] = listed(cli)
    assert (memory["text"], memory["evidence"]) == ("city: Berlin", "I moved to Berlin")
    assert "Taipei" in cli("memory", "history", memory["id"][:4]).stdout
    assert model.requests[2]["messages"][0] == model.requests[0]["messages"][0]
    assert ("Berlin" in model.text(2), "Taipei" in model.text(2)) == (True, False)
    assert model.extractions[0]["model"] == "careful"
    child, parent = map(summarise, RunStore(home).paths()[:2])
    assert (child.agent, child.parent) == ("memory", parent.run_id)


def test_a_misquoted_correction_is_asked_for_again_and_the_assistant_is_never_quoted(cli, model):
    def proposal(evidence):
        return [
            {"evidence": evidence, "subject": "user", "attribute": "city", "value": "Cork", "source_type": "snapshot"}
        ]

    cli(*CHAT, typed="I live in Leeds\n")
    model.otherwise = "So you have relocated to Cork!"
    proposals = [proposal("you have relocated to Cork"), proposal(2)]
    model.proposes = lambda body: proposals.pop(0)
    trace = cli(*CHAT, typed="I am still a nurse, but I moved to Cork.\n").stderr
    assert [(memory["text"], memory["evidence"]) for memory in listed(cli)] == [("city: Cork", "but I moved to Cork")]
    assert "replaced city: Leeds" in trace
    assert "relocated" not in str(model.extractions[1])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee is 3.5 m away.", "Is that so? Yes."],
        ["Sorry, I live in Oslo", "and I am a nurse."],
        ["我住在杭州，", "我是护士。", "今天很冷！"],
    ],
)
def test_sentences_are_numbered_one_statement_each(sentences):
    assert sentences_of(" ".join(sentences) if sentences[0].isascii() else "".join(sentences)) == sentences


def test_the_examples_are_in_the_users_language(cli, model):
    cli(*CHAT, typed="Hello there\n你好呀\n")
    assert [("oboe" in str(body), "双簧管" in str(body)) for body in model.extractions] == [
        (True, False),
        (False, True),
    ]


def test_the_model_is_told_the_topics_of_memory_in_a_line_that_does_not_change(cli, model):
    cli("memory", "add", "Oslo", "--type", "fact", "--subject", "user", "--attribute", "birthplace")
    cli("chat", "--tools", "memory_query", typed="I live in Leeds\nHello\n")
    (description,) = {request["tools"][0]["function"]["description"] for request in model.requests}
    assert description.endswith("It holds: birthplace.")


def test_chat_and_extraction_replay_without_changing_memory(cli, model, home):
    cli(*CHAT, typed="I live in Taipei\n")
    cli(*CHAT, typed="I moved to Berlin\n")
    extraction, before = RunStore(home).paths()[0], listed(cli)
    assert cli("runs", "replay", "--check", extraction).stdout == "replaced: city: Berlin\n"
    assert "Recalled: city: Taipei" in cli("runs", "replay", "--check", "last").stderr
    assert listed(cli) == before


def test_the_user_does_not_wait_and_forgetting_beats_an_extraction_under_way(model, cli):
    cli("memory", "add", "I live in Oslo")
    release = threading.Event()
    model.proposes = lambda body: release.wait(30) and home_town(body)
    assert ChatAgent(tool_names=[]).run_sync("I still live in Oslo").answer == "ok"
    wait_until(lambda: model.extractions)
    store = get_memory_store()
    store.forget("default", store.get("default", "last"))
    release.set()
    get_memory_keeper().finish()
    assert store.memories() == []


def test_after_a_kill_the_turn_is_read_before_the_first_recall(model, spawn, cli):
    process = spawn("main.py", *CHAT)
    model.proposes = lambda body: process.kill() or []
    process.communicate(b"I live in Oslo\n")
    assert "still to be read: 1" in cli("memory", "list").stderr
    model.proposes = home_town
    cli(*CHAT, typed="My city?\n")
    assert "city: Oslo" in model.text(-1)


def test_a_failed_extraction_is_reported_and_tried_once_more(cli, model):
    model.proposes = lambda body: refuse(400, "no")
    result = cli(*CHAT, typed="I live in Oslo\n")
    assert (result.returncode, "extraction failed" in result.stderr) == (0, True)
    for _ in range(2):
        cli("memory", "search", "city")
    assert len(model.extractions) == 2


def test_the_tools_are_held_to_the_same_rule(cli, model):
    good = {"evidence": "I play the cello", "attribute": "instrument", "value": "cello"}
    bad = good | {"evidence": "I play the drums", "value": "drums"}
    model.script(act(call("memory_add", good), call("memory_add", bad)), act(call("memory_query", {"query": "music"})))
    result = cli("run", "react", "Note that I play the cello", "--tools", "memory_add,memory_query", "--json")
    saved, refused, found = json.loads(result.stdout)["tool_calls"]
    assert (saved["is_error"], refused["is_error"], "cello" in found["result"]) == (False, True, True)
    assert "rejected, because the quote is not" in result.stderr
    assert "Nothing" in cli("tools", "call", "memory_query", '{"query": "cello"}', "--session", "other").stdout


def test_recall_stays_within_its_budget(cli, model):
    cli("memory", "add", "tea " * 2000)
    cli("memory", "add", "Tea at five.")
    assert "five" in cli(*CHAT, typed="tea?\n/memory\n").stdout
    assert ("Tea at five." in model.text(0), "tea tea" in model.text(0)) == (True, False)


def test_forgetting_leaves_no_trace_in_the_stores(cli, home, model):
    model.compares = lambda earlier, later: "unrelated"
    for text in ("My code word is zanzibarish", "Something else"):
        cli("memory", "add", text)
    cli("run", "react", "My code word is zanzibarish", "--tools", "")
    cli("memory", "search", "code")
    vector = get_memory_store().rows("default", "SELECT vector FROM windows WHERE collection = ? ORDER BY entry")[0][0]
    cli("memory", "forget", listed(cli)[0]["id"])
    assert [path.name for path in home.rglob("*") if path.is_file() and b"zanzibar" in path.read_bytes()] == []
    assert not any(vector in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert get_memory_store().collection("default").windows == 1
    assert len(json.loads(cli("memory", "search", "code", "--json").stdout)["results"]) == 1


def test_export_and_import_keep_everything(cli, model):
    model.compares = lambda earlier, later: "changed" if "Bergen" in later else "unrelated"
    for text in ("I live in Oslo", "I moved to Bergen"):
        cli("memory", "add", text, "--type", "fact")
    cli("memory", "add", "  As written: ＡＢＣ  ")
    Path("out.jsonl").write_bytes(cli("memory", "export").stdout.replace("\n", "\r\n").encode("utf-16"))
    assert [cli("memory", "import", "out.jsonl", "--session", "b").stdout[0] for _ in range(2)] == ["2", "0"]
    copies = listed(cli, "--session", "b")
    assert [memory | {"id": ""} for memory in copies] == [memory | {"id": ""} for memory in listed(cli)]
    assert (copies[1]["text"], copies[1]["source_type"], copies[1]["origin"]) == (
        "  As written: ＡＢＣ  ",
        "note",
        "manual",
    )
    assert "Oslo" in cli("memory", "history", copies[0]["id"], "--session", "b").stdout


@pytest.mark.parametrize(
    "bad",
    [
        "{oops",
        "{}",
        '{"text": " "}',
        '{"text": "x", "source_type": "rumour"}',
        '{"text": "x", "version": 2}',
        '{"text": "password: abc123"}',
    ],
)
def test_an_import_with_a_bad_line_changes_nothing(cli, bad):
    Path("in.jsonl").write_text(f'{{"text": "fine"}}\n\n{bad}\n', encoding="utf-8")
    result = cli("memory", "import", "in.jsonl")
    assert (result.returncode, "line 3" in result.stderr, listed(cli)) == (2, True, [])


def test_memory_works_by_keyword_while_the_embedder_is_down_and_follows_a_new_one(cli, encoders, configure):
    encoders.refusal = lambda body: refuse(401, "no")
    assert "keyword only" in cli("memory", "add", "a red car").stderr
    assert "red car" in cli("memory", "search", "red").stdout
    encoders.refusal = lambda body: None
    assert "red car" in cli("memory", "search", "automobile").stdout
    configure(EMBEDDING_MODEL="another")
    assert "red car" in cli("memory", "search", "automobile").stdout


def test_the_menu_clears_only_after_confirmation(cli):
    assert cli("memory", typed="6\nkeep me\n5\nn\n1\n5\ny\n1\n0\n").stdout.count("keep me") == 1


def test_facts_about_different_people_are_all_imported(cli):
    texts = ["I live in Oslo", "Alice lives in Rome", "Bob lives in Paris"]
    Path("in.jsonl").write_text(
        "\n".join(json.dumps({"text": text, "source_type": "fact"}) for text in texts), encoding="utf-8"
    )
    cli("memory", "import", "in.jsonl")
    assert [memory["text"] for memory in listed(cli)] == texts


def test_a_clean_exit_finishes_the_turn_and_prints_nothing_stray(spawn, model):
    _, said = spawn("main.py", *CHAT).communicate(b"I live in Oslo\n")
    assert said.decode().splitlines()[-1].startswith("Memory: saved city: Oslo")
