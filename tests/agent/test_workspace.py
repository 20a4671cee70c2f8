import asyncio
import base64
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from agent.workspace_agent import WorkspaceAgent
from lab.replay.fork import fork
from lab.replay.replay import replay
from runtime.errors import PlaygroundError, Refusal
from runtime.record.run_store import RunStore
from runtime.workspace.folder import Workspace
from runtime.workspace.paths import checked_path
from tests.support import documents
from tests.support.loopback import Http, Loopback
from tests.support.model import act, call, refuse
from tests.support.runs import notices, run
from tests.support.wine import needs_links
from tools.builtin.workspace import skills

FILE_TOOLS = "list_files,read_file,write_file,edit_file"


@pytest.fixture
def workspace(home):
    return Workspace.of(home, "default")


@pytest.fixture
def tool(cli):
    def use(name, **arguments):
        return json.loads(cli("tools", "call", name, json.dumps(arguments), "--json").stdout)["result"]

    return use


def work(task="a task", tools=FILE_TOOLS, **options):
    return run(task, WorkspaceAgent, tool_names=tools.split(","), **options)


def picture(size=(8, 8), kind="PNG"):
    Image.new("RGB", size, "red").save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def write(path, content="text"):
    return call("write_file", {"path": path, "content": content})


def test_it_makes_data_analyses_it_and_lists_the_files(model, cli, workspace, home):
    analyse = call("run_python", {"code": "open('sum.md', 'w').write(str(sum(int(n) for n in open('data/n.txt'))))"})
    model.script(act(write("data/n.txt", "3\n4"), analyse, write("../x.txt")), "Done.")
    result = cli("run", "workspace", "a task", "--json")
    response = json.loads(result.stdout)
    assert (response["files"], workspace.read("sum.md")) == (["data/n.txt", "sum.md"], b"7")
    assert [refusal["tool"] for refusal in response["blocked"]] == ["write_file"]
    assert "Files: data/n.txt, sum.md" in result.stderr
    workspace.delete()
    assert asyncio.run(replay(RunStore(home).open("last"), check=True)).files == response["files"]
    assert not workspace.folder.exists()


@pytest.mark.parametrize(
    "path",
    [
        "../a",
        "a/../../b",
        "..\\a",
        "/a",
        "C:\\a",
        "C:a",
        "\\\\server\\share",
        "~/a",
        "a:stream",
        "NUL.txt",
        "a\0",
        "a.",
    ],
)
def test_a_path_that_leaves_or_is_not_portable_is_refused(workspace, path):
    with pytest.raises(Refusal):
        workspace.write(path, b"")
    assert not workspace.folder.exists()


@given(st.text("./\\:~ aC\0é", max_size=10))
def test_no_accepted_path_climbs(path):
    try:
        name = checked_path(path)
    except Refusal:
        return
    assert not name or not {"", ".", ".."} & set(name.split("/"))


@needs_links
def test_links_are_not_followed(workspace, tmp_path, tool):
    workspace.create()
    (tmp_path / "secret.txt").write_text("secret", encoding="utf-8")
    (workspace.root / "file").symlink_to(tmp_path / "secret.txt")
    (workspace.root / "folder").symlink_to(tmp_path)
    for path in ("file", "folder/secret.txt"):
        assert "link" in tool("read_file", path=path)
        assert "link" in tool("write_file", path=path, content="changed")
    assert (tool("list_files"), (tmp_path / "secret.txt").read_text(encoding="utf-8")) == (
        "There are no files there.",
        "secret",
    )


def test_an_edit_keeps_the_encoding_and_line_ends_and_must_be_unambiguous(workspace, tool):
    workspace.write("a.txt", "第一行的文字\r\n第二行的文字\r\n".encode("gbk"))
    assert "2 times" in tool("edit_file", path="a.txt", old_text="文字", new_text="")
    assert "not in the file" in tool("edit_file", path="a.txt", old_text="absent", new_text="")
    tool("edit_file", path="a.txt", old_text="文字\n第二", new_text="内容\n最后一")
    assert workspace.read("a.txt") == "第一行的内容\r\n最后一行的文字\r\n".encode("gbk")
    assert "both a file and a folder" in tool("write_file", path="a.txt/b", content="")


def test_documents_go_through_the_parser_and_long_ones_come_in_parts(workspace, tool):
    workspace.upload("report.pdf", documents.pdf("First page", "Second page"))
    workspace.write("long.py", b"a" * 10_000 + b"the end")
    workspace.write("data.bin", bytes(range(256)) * 4)
    assert "[page 2]\nSecond page" in tool("read_file", path="uploads/report.pdf")
    assert tool("read_file", path="long.py").endswith("read on with offset 10000.]")
    assert tool("read_file", path="long.py", offset=10_000) == "the end"
    assert "cannot be read" in tool("read_file", path="data.bin")


def test_uploads_land_in_their_folder_and_overwrite_nothing(workspace):
    names = ["../../a.txt", "C:\\Users\\me\\a.txt", "con.txt", "..", "长" * 200 + ".txt"]
    assert [workspace.upload(name, b"")[8:] for name in names] == [
        "a.txt",
        "a-2.txt",
        "_con.txt",
        "file",
        "长" * 36 + "-f2ca0aa6.txt",
    ]


def test_chat_commands_upload_list_and_set_a_persona_that_survives_and_that_the_agent_cannot_change(
    model, cli, workspace, tmp_path
):
    (tmp_path / "my cat.png").write_bytes(picture((3000, 1500)))
    chat = ("chat", "--agent", "workspace", "--tools", FILE_TOOLS)
    result = cli(*chat, typed="/upload missing.png\n/upload my\\ cat.png\n/prompt Speak like a pirate.\n/files\n")
    assert "missing.png is not a file" in result.stderr
    assert ("uploads/my cat.png" in result.stdout, "PERSONA.md" in result.stdout, model.seen) == (True, True, [])

    look = call("read_file", {"path": "uploads/my cat.png"})
    model.script(act(write("persona.md"), write("MEMORY.md"), look), "A red square.", "Arr, it be red.")
    result = cli(*chat, typed="What is in that picture?\n")
    assert ("Speak like a pirate." in model.text(0), "uploads/my cat.png" in model.text(0)) == (True, True)
    assert (result.stderr.count("Blocked: write_file"), workspace.persona()) == (2, "Speak like a pirate.")
    words, image = model.requests[1]["messages"][0]["content"]
    assert "What is in that picture?" in words["text"]
    assert Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].partition(",")[2]))).size == (1536, 768)
    assert model.requests[2]["messages"][-1]["content"] == "A red square."
    cli(*chat, typed="/prompt\n")
    assert workspace.persona() == ""


@pytest.mark.parametrize(
    "refusal", [refuse(400, "unknown variant `image_url`"), refuse(500, "image input is not supported")]
)
def test_a_model_that_takes_no_pictures_is_told_plainly(model, workspace, refusal):
    workspace.upload("a.jpg", picture(kind="JPEG"))
    model.script(act(call("read_file", {"path": "uploads/a.jpg"})), refusal, "I cannot see it.")
    response = work()
    assert (response.answer, "does not take pictures" in response.tool_calls[0].result) == ("I cannot see it.", True)


@pytest.mark.parametrize("as_address", [False, True])
def test_a_picture_is_made_only_with_an_image_model_and_keys_stay_where_they_belong(
    model, configure, tool, workspace, as_address
):
    def respond(seen):
        if seen.path == "/made":
            return Http(picture(kind="JPEG"), content_type="image/jpeg")
        encoded = base64.b64encode(picture(kind="JPEG")).decode()
        return {"data": [{"url": f"{server.url}/made"} if as_address else {"b64_json": encoded}]}

    assert "Unknown tool" in tool("generate_image", prompt="a cat")
    with Loopback(respond) as server:
        configure(IMAGE_MODEL="painter", IMAGE_BASE_URL=f"{server.url}/v1")
        assert [tool("generate_image", prompt="a cat") for _ in "12"] == ["Saved picture.jpg.", "Saved picture-2.jpg."]
    assert (server.seen[0].path, server.seen[0].body) == (
        "/v1/images/generations",
        {"model": "painter", "prompt": "a cat"},
    )
    assert "sk-test" not in str([seen.headers for seen in server.seen])
    assert workspace.read("picture.jpg") == picture(kind="JPEG")


def test_only_the_names_and_descriptions_of_skills_are_in_the_prompt(model, configure, docs):
    docs.write(
        "tea/SKILL.md", "---\r\nname: tea\r\ndescription: Use when: 泡茶\r\n---\r\nThe body.".encode("utf-8-sig")
    )
    docs.write("tea/.env", "KEY=1")
    docs.write("wrong-name/SKILL.md", "---\nname: other\ndescription: x\n---\n")
    docs.write("no-header/SKILL.md", "Just text.")
    configure(SKILLS_DIR=docs)
    reads = [call("read_file", {"path": f"_skills/tea/{name}"}) for name in ("SKILL.md", ".env")]
    model.script(act(*reads, write("_skills/tea/SKILL.md"), call("list_files", {"path": "_skills"})), "ok")
    response = work()
    assert ("- tea: Use when: 泡茶" in model.text(0), "The body" in model.text(0)) == (True, False)
    assert [use.is_error for use in response.tool_calls] == [False, True, True, False]
    assert response.tool_calls[0].result.endswith("The body.")
    assert (notices(response).count("is left out"), "- wrong-name: x" in model.text(0)) == (1, True)


def test_a_skill_that_bends_the_rules_is_loaded_with_a_notice(model, configure, docs, monkeypatch):
    monkeypatch.setattr(skills, "MAX_SKILL_BYTES", 5000)
    docs.write("Art_Work/SKILL.md", f"---\nname: art\ndescription: {'long ' * 300}\n---\nThe body.")
    docs.write("Art_Work/font.ttf", bytes(5000))
    configure(SKILLS_DIR=docs)
    model.script(act(call("read_file", {"path": "_skills/Art_Work/SKILL.md"})), "ok")
    response = work()
    assert response.tool_calls[0].result.endswith("The body.")
    assert all(said in notices(response) for said in ("another name", "cut to 1024", "largest files"))


def test_a_fork_of_a_run_that_kept_no_earlier_files_still_gets_its_edits(model, home):
    edit = act(call("edit_file", {"path": "a.txt", "old_text": "text", "new_text": "text and more"}))
    model.script(act(write("a.txt")), edit, "ok", act(call("read_file", {"path": "a.txt"})), "ok")
    (file,) = home.glob(f"runs/*{work().run_id}.jsonl")  # reading the turn for memories makes a run file too
    file.write_text(
        file.read_text(encoding="utf-8").replace('"before": {"a.txt": null}', '"before": {}'), encoding="utf-8"
    )
    assert asyncio.run(fork(RunStore(home).open("last"), 3)).tool_calls[-1].result == "text and more"


@pytest.mark.parametrize("at", [1, 2, 3])
def test_a_fork_makes_each_change_to_a_file_once(model, workspace, home, at):
    workspace.write("log.txt", "é\n".encode())
    code = "from pathlib import Path\nlog = Path('/workspace/log.txt')\nlog.write_text(log.read_text() + '{}')"
    steps = [act(call("run_python", {"code": code.format(word)})) for word in "ab"]
    model.script(*steps, "ok", *steps[at - 1 :], act(call("read_file", {"path": "log.txt"})), "ok")
    work(tools="run_python,read_file")
    assert asyncio.run(fork(RunStore(home).open("last"), at)).tool_calls[-1].result == "é\nab"
    assert workspace.read("log.txt").decode() == "é\nab"


def test_the_memory_view_follows_the_memories(model, encoders, cli, workspace):
    model.script("ok")
    work()
    cli("memory", "add", "Likes green tea")
    assert "- Likes green tea (note" in workspace.read("MEMORY.md").decode()
    cli("memory", "forget", "last")
    assert b"tea" not in workspace.read("MEMORY.md")


def test_a_setting_keeps_the_model_to_itself(model, configure):
    model.otherwise = "ok"
    work()
    configure(HIDE_MODEL="True")
    work()
    assert ["which language model" in model.text(index) for index in (0, 1)] == [False, True]


def test_a_comparison_and_a_fork_work_on_a_copy(model, cli, workspace, home):
    workspace.write("kept.txt", b"mine")
    workspace.set_persona("A pirate.")
    before = workspace.snapshot()
    edit = act(call("edit_file", {"path": "kept.txt", "old_text": "mine", "new_text": "theirs"}))
    model.otherwise = lambda body: edit if "tools" in body and len(body["messages"]) == 2 else "ok"
    entry = json.loads(cli("compare", "a task", "--agents", "workspace", "--json").stdout)[1]
    assert entry["files"] == asyncio.run(fork(RunStore(home).open(entry["run_id"]), 1)).files == ["kept.txt"]
    assert workspace.snapshot() == before
    assert "pirate" not in str(model.requests)


def test_sessions_are_listed_kept_apart_and_reset(model, encoders, cli, home):
    for session in ("Work", "work"):
        model.script(act(write(f"{session}.txt")), "ok")
        work(session=session)
        cli("memory", "add", "a note", "--session", session)
    listed = json.loads(cli("sessions", "list", "--json").stdout)
    assert sorted((one["id"], one["turns"], one["memories"]) for one in listed) == [("Work", 1, 1), ("work", 1, 1)]
    assert {file["path"] for file in json.loads(cli("sessions", "files", "Work", "--json").stdout)} == {
        "MEMORY.md",
        "Work.txt",
    }
    assert "--yes" in cli("sessions", "reset", "Work").stderr
    cli("sessions", "reset", "Work", "--yes", "--runs")
    assert [one["id"] for one in json.loads(cli("sessions", "list", "--json").stdout)] == ["work"]
    assert {run["session"] for run in json.loads(cli("runs", "list", "--json").stdout)} == {"work"}
    assert [cli("sessions", "files", name).returncode for name in ("Work", "..", "../x", "work")] == [2, 2, 2, 0]


def test_a_newer_workspace_is_refused(workspace, home):
    workspace.create()
    (workspace.folder / "workspace.json").write_text('{"version": 2}', encoding="utf-8")
    with pytest.raises(PlaygroundError, match="newer"):
        Workspace.of(home, "default")


def test_a_fork_finds_the_files_as_the_replayed_calls_left_them(model, home, workspace):
    edit = act(call("edit_file", {"path": "a.txt", "old_text": "one", "new_text": "two"}))
    model.script(act(call("write_file", {"path": "a.txt", "content": "one"})), edit, "ok", edit, "ok")
    forked = asyncio.run(fork(RunStore(home).open(work().run_id), 2))
    assert ([use.is_error for use in forked.tool_calls], workspace.read("a.txt")) == ([False, False], b"two")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_code_leaves_a_table_in_the_form_that_excel_saved(tool, workspace, encoding):
    workspace.write("t.csv", "名称,数量\r\n苹果,3\r\n".encode(encoding))
    tool("run_python", code="with open('t.csv', 'a') as f:\n    f.write('香蕉,4\\n')")
    assert workspace.read("t.csv") == "名称,数量\r\n苹果,3\r\n香蕉,4\r\n".encode(encoding)
