import json
import os
import shutil
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from database.vector_store import EmbedderChanged
from database.vectors import scan
from rag import document_folder
from rag.indexing import index
from rag.rag_store import get_rag_store
from runtime.errors import ModelError
from runtime.terminal import screen
from tests.support import documents
from tests.support.model import refuse
from tests.support.runs import wait_until

pytestmark = pytest.mark.usefixtures("encoders")


def indexed(docs, **options):
    return index(get_rag_store(), paths=[docs], **options)


def best(query):
    return get_rag_store().search(query, top_k=1)[0]


def assert_index_matches_record():
    """Each window must come back as the nearest to its own vector."""
    import numpy as np

    store = get_rag_store()
    rows = store.rows("default", "SELECT id, vector FROM windows WHERE collection = ?")
    assert rows
    for window, vector in rows:
        assert window in store.vectors.nearest(store.kind, "default", np.frombuffer(vector, np.float32), 3)


def test_only_new_changed_and_deleted_files_are_touched(docs, encoders):
    for name in ("same", "touched", "changed", "deleted"):
        docs.write(f"{name}.txt", f"{name} old")
    indexed(docs)
    encoders.seen.clear()
    os.utime(docs / "touched.txt", (1, 1))
    docs.write("changed.txt", "changed anew")
    docs.write("子目录/新.TXT", "brand new")
    (docs / "deleted.txt").unlink()
    report = indexed(docs)
    assert (report.added, report.changed, report.removed, report.unchanged) == (1, 1, 1, 2)
    assert sorted(encoders.embedded[1:]) == ["brand new", "changed anew"]  # the first shows that the model is the same
    assert {found.hit.text for found in get_rag_store().search("old", top_k=9)} == {
        "same old", "touched old", "changed anew", "brand new",
    }  # fmt: skip


def test_bad_files_are_named_and_the_others_go_on(cli, docs, without_ocr):
    for name, content in {
        "good.md": "fine",
        "scan.pdf": documents.pdf(""),
        "~$lock.docx": "x",
        ".git/a.txt": "x",
    }.items():
        docs.write(name, content)
    docs.write("photo.jpg", "x")
    result = cli("rag", "index", docs)
    assert result.returncode == 0
    assert "scan.pdf was skipped: it has no text" in result.stderr
    assert "photo.jpg (reading pictures and scans needs the ocr extra" in result.stderr
    assert "lock" not in result.stderr
    assert json.loads(cli("rag", "list", "--json").stdout) == [{"source": str(docs / "good.md"), "chunks": 1}]


def test_a_file_that_breaks_or_a_folder_that_is_unplugged_loses_nothing(docs):
    docs.write("a.pdf", documents.pdf("precious"))
    indexed(docs)
    docs.write("a.pdf", "half a download")
    assert "earlier version" in indexed(docs).problems[str(docs / "a.pdf")]
    shutil.rmtree(docs)
    assert indexed(docs).removed == 0
    assert best("precious").page == 1


def test_an_installed_copy_seeds_a_folder_at_home(home, tmp_path, monkeypatch):
    monkeypatch.setattr(
        document_folder, "SAMPLES", shutil.copytree(document_folder.SAMPLES, tmp_path / "site/rag/docs")
    )
    assert index(get_rag_store()).added >= 3
    assert Path(best("telescope deposit").source) == home / "docs" / "lantern-library.md"


def test_batches_shrink_and_long_texts_are_halved_when_refused(docs, encoders):
    def refusal(body):
        if len(body["input"]) > 10:
            return refuse(400, "batch size is invalid, it should not be larger than 10")
        return any(len(text) > 300 for text in body["input"]) and refuse(413, "input must have less than 512 tokens")

    encoders.refusal = refusal
    docs.write("long.md", "".join(f"# Part {n}\n{f'word{n} ' * (90 if n == 7 else 3)}\n" for n in range(40)))
    indexed(docs)
    assert best("word7").hit.vector_rank == 1


def test_finished_vectors_survive_a_failure(docs, encoders):
    docs.write("long.md", "".join(f"# Part {n}\ntext {n}\n" for n in range(40)))
    encoders.refusal = lambda body: len(encoders.embedded) > 33 and refuse(402, "no balance")
    with pytest.raises(ModelError, match="credit"):
        indexed(docs)
    assert (best("text 3").hit.text, get_rag_store().lacking_vectors("default")) == ("text 3", 8)
    encoders.refusal = lambda body: None
    encoders.seen.clear()
    indexed(docs)
    assert len(encoders.embedded) == 8


def test_a_change_of_model_is_noticed_and_vectors_are_never_mixed(cli, docs, configure, encoders):
    docs.write("a.txt", "the red car")
    indexed(docs)
    docs.write("b.txt", "a kind doctor")
    encoders.size = 24
    configure()
    with pytest.raises(EmbedderChanged):
        indexed(docs)
    encoders.size = 48
    configure(EMBEDDING_MODEL="another of the same size")
    refused, searched = cli("rag", "index", docs), cli("rag", "search", "red")
    assert (refused.returncode, "--rebuild" in refused.stderr) == (2, True)
    assert ("red car" in searched.stdout, "Only keywords" in searched.stderr) == (True, True)
    assert cli("rag", "index", docs, "--rebuild").returncode == 0
    assert best("the red automobile").hit.similarity == pytest.approx(1)


@pytest.mark.parametrize("damage", ["missing", "*.bin", "chroma.sqlite3"])
def test_a_lost_or_damaged_index_is_rebuilt_from_the_record(docs, home, configure, encoders, damage):
    docs.write("a.txt", "the red car")
    indexed(docs)
    configure()
    for path in home.rglob(damage):
        path.write_bytes(b"\xff" * 300)
    if damage == "missing":
        shutil.rmtree(home / "vectors")
    encoders.seen.clear()
    assert best("automobile").hit.text == "the red car"
    assert encoders.embedded == ["the red car", "automobile"]  # the first shows that the model is the same


def write_many(docs, folder, count, edition="first"):
    for number in range(count):
        docs.write(f"{folder}/{number}.md", "".join(f"# {part}\n{edition} {folder}{number} {part}\n" for part in "xyz"))


def test_two_processes_index_while_this_one_searches(docs, spawn):
    write_many(docs, "seed", 1)
    indexed(docs / "seed")
    for folder in "ab":
        write_many(docs, folder, 15)
    writers = [spawn("main.py", "rag", "index", docs / folder, docs / "a") for folder in "ab"]
    wait_until(lambda: best("seed0") and all(writer.poll() is not None for writer in writers))
    assert [writer.returncode for writer in writers] == [0, 0]
    assert len(get_rag_store().documents()) == 31
    assert_index_matches_record()


def test_after_a_kill_keywords_find_everything_and_the_embedding_goes_on(docs, spawn, encoders):
    write_many(docs, "a", 12)
    indexed(docs)
    write_many(docs, "a", 12, "second")
    encoders.seen.clear()
    writer = spawn("main.py", "rag", "index", docs)
    encoders.refusal = lambda body: writer.kill() if len(encoders.seen) == 3 else None
    writer.wait()
    assert [found.hit.text.split()[0] for found in get_rag_store().search("first second", top_k=50)] == ["second"] * 36
    assert 0 < get_rag_store().lacking_vectors("default") < 36
    assert (indexed(docs).unchanged, get_rag_store().lacking_vectors("default")) == (12, 0)
    assert_index_matches_record()


def test_vectors_on_a_real_chroma_server(docs, home, tmp_path, configure, services, cli):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    chroma = [sys.executable, "-c", "from chromadb.cli.cli import app; app()"]
    command = [*chroma, "run", "--path", tmp_path / "chroma", "--host", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        docs.write("a.txt", "the red car")
        indexed(docs)
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        configure(CHROMA_URL=f"http://127.0.0.1:{port}", HTTP_PROXY=services.url, NO_PROXY="x", no_proxy="x")
        docs.write("b.txt", "a kind doctor")
        indexed(docs)
        assert_index_matches_record()
        assert best("physician").hit.text == "a kind doctor"
        assert not list(home.rglob("chroma.sqlite3"))
    finally:
        server.kill()
        server.wait()
    result = cli("rag", "search", "doctor")
    assert ("kind doctor" in result.stdout, "CHROMA_URL" in result.stderr) == (True, True)


def test_a_refused_text_is_still_found_by_keyword_and_a_folder_can_be_removed(cli, docs, encoders):
    encoders.refusal = lambda body: "rude" in body["input"] and refuse(400, "inappropriate content")
    for name in ("kind", "rude", "warm"):
        docs.write(f"{name}.txt", name)
    assert "rude.txt can be found only by keyword" in cli("rag", "index", docs).stderr
    assert (best("rude").hit.text, get_rag_store().lacking_vectors("default")) == ("rude", 1)
    cli("rag", "remove", docs)
    assert (get_rag_store().documents(), get_rag_store().roots("default")) == ([], [])


def test_windows_with_a_chinese_home_searches_without_chroma(docs, configure, tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "chroma_can_serve", partial(scan.chroma_can_serve, platform="win32"))
    configure(PLAYGROUND_HOME=tmp_path / "王老师")
    for word in ("apples", "boats", "clouds", "drums", "eagles"):
        docs.write(f"{word}.txt", f"all about {word}")
    indexed(docs)
    assert_index_matches_record()
    assert best("boats").hit.vector_rank == 1
    assert not (tmp_path / "王老师" / "vectors").exists()


def test_what_an_older_reader_read_is_read_again_and_keeps_its_vectors(docs, encoders):
    docs.write("a.txt", "the red car")
    indexed(docs)
    with get_rag_store().db.write() as db:
        db.execute("UPDATE documents SET reader = 0")
    encoders.seen.clear()
    assert [indexed(docs).changed for _ in range(2)] == [1, 0]
    assert encoders.embedded in ([], ["the red car"]) and best("automobile").hit.vector_rank == 1


def test_another_model_behind_the_same_name_is_noticed(cli, docs, encoders):
    docs.write("a.txt", "the red car")
    cli("rag", "index", docs)
    cli("memory", "add", "a kind doctor")
    encoders.refusal = lambda body: body.update(model="swapped")
    assert "another model" in cli("rag", "index", docs).stderr
    assert "Only keywords" in cli("rag", "search", "red").stderr
    assert "embedded again" in cli("memory", "search", "physician").stderr
    assert cli("rag", "index", docs, "--rebuild").returncode == 0
    assert best("the red automobile").hit.similarity == pytest.approx(1)


def test_progress_shows_in_a_log_too(cli, docs, monkeypatch):
    monkeypatch.setattr(screen, "_SECONDS_BETWEEN_LINES", -1)
    docs.write("long.md", "".join(f"# Part {n}\ntext {n}\n" for n in range(64)))
    assert "which keywords find already: 50%" in cli("rag", "index", docs).stderr


def test_a_home_that_cannot_be_written_to_can_be_read(cli, docs, home, monkeypatch):
    docs.write("a.txt", "the red car")
    cli("rag", "index", docs)
    cli("memory", "add", "a note")
    get_rag_store().db.close()
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)  # permissions do not bind root
    commands = ("rag", "list"), ("rag", "search", "automobile"), ("memory", "export"), ("memory", "search", "note")
    assert [word in cli(*one).stdout for one, word in zip(commands, ("a.txt", "car", "note", "note"), strict=True)] == [
        True
    ] * 4
    assert "permissions" in cli("memory", "add", "more").stderr
    assert before == {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
