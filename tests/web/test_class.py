"""Many people on one server."""

import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from database import background_work
from memory.memory_store import get_memory_store
from memory.records import Statement
from rag import uploads
from rag.rag_store import get_rag_store
from runtime.errors import PlaygroundError
from runtime.events import RunStart
from runtime.processes.worker_pool import WorkerPool
from runtime.record.run_store import RunStore
from tests.support import ROOT
from tests.support.model import refuse
from tests.support.runs import wait_until


def upload(api, name, text):
    return api.post("/page/knowledge/upload?kb=k", files={"file": (name, text.encode())})


def test_a_server_imports_its_libraries_before_its_first_request():
    program = "import sys, web.warm_up; web.warm_up.import_everything(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split())
    assert {"openai", "chromadb", "mcp", "markitdown"} <= loaded
    assert not loaded & {"xllamacpp", "math_verify"}  # each has a process of its own


def test_forty_uploads_at_once_are_all_taken(api):
    with ThreadPoolExecutor(40) as pool:
        replies = list(pool.map(lambda number: upload(api, f"{number % 21}.md", f"Note {number}."), range(40)))
    assert ({reply.status_code for reply in replies}, len(get_rag_store().documents("k"))) == ({200}, 21)
    wait_until(lambda: not get_rag_store().lacking_vectors("k"))


def test_a_small_upload_waits_neither_for_large_ones_nor_for_vectors(api, encoders, monkeypatch):
    release, parse = threading.Event(), uploads.parse
    monkeypatch.setattr(uploads, "parse", lambda data, kind: (len(data) < 99 or release.wait(60)) and parse(data, kind))
    encoders.refusal = lambda body: not release.wait(60)
    with ThreadPoolExecutor() as pool:
        large = [pool.submit(upload, api, f"book{number}.md", "word " * 11_000) for number in range(3)]
        assert upload(api, "small.md", "The deposit.").status_code == 200
        assert "The deposit." in api.get("/page/knowledge/search?kb=k&query=deposit").text
        assert not any(one.done() for one in large)
        release.set()
    wait_until(lambda: not get_rag_store().lacking_vectors("k"))


def test_embedding_that_failed_says_why_and_is_tried_again(api, encoders, monkeypatch):
    monkeypatch.setattr(background_work, "RETRY_SECONDS", 0.05)
    encoders.refusal = lambda body: refuse(402, "no balance")
    upload(api, "a.md", "One.")
    wait_until(lambda: "no credit" in api.get("/page/knowledge/embedding?kb=k").text)
    encoders.refusal = lambda body: None
    wait_until(lambda: not api.get("/page/knowledge/embedding?kb=k").text.strip())


def test_a_turn_does_not_wait_for_a_backlog_of_memories(api, model, encoders):
    for number in range(100):
        get_memory_store().put("s", Statement(text=f"note{number}", source_type="note", evidence="", origin="manual"))
    release = threading.Event()
    encoders.refusal, model.otherwise = lambda body: not release.wait(60), "ok"
    assert (
        api.post("/agent/run", json={"prompt": "note7?", "agent": "chat", "session_id": "s"}).json()["answer"] == "ok"
    )
    assert ("- note7 " in model.text(0), get_memory_store().lacking_vectors("s")) == (True, 100)
    release.set()
    wait_until(lambda: not get_memory_store().lacking_vectors("s"))


def test_many_sums_share_a_few_processes_and_their_wait_is_not_timed():
    pool, before = WorkerPool("tests.support.slow_job", 2), set(psutil.Process().children())

    async def at_once():
        return await asyncio.gather(*(pool.run({"seconds": 0.3}, 2) for _ in range(16)))

    assert len(set(asyncio.run(at_once()))) == 2
    with pytest.raises(TimeoutError):
        asyncio.run(pool.run({"seconds": 60}, 0.1))
    assert asyncio.run(pool.run({"seconds": 0}, 20))
    pool.close()
    assert set(psutil.Process().children()) <= before


def test_a_run_is_deleted_only_through_its_own_session(api, model, home):
    model.script("ok")
    run = api.post("/agent/run", json={"prompt": "Go.", "agent": "direct", "session_id": "s1"}).json()["run_id"]
    assert [api.post(f"/page/runs/delete?session={name}&run={run}").status_code for name in ("s2", "s1")] == [404, 200]
    assert RunStore(home).paths() == []


def test_a_full_disk_leaves_no_run_file_and_an_empty_one_is_not_warned_of(cli, home, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with RunStore(home).create("a" * 10) as writer, monkeypatch.context() as patch:
        patch.setattr(type(writer.path), "open", full_disk)
        with pytest.raises(PlaygroundError, match="Free some space"):
            writer(RunStart(run_id="a", agent="a", task="a", options={}, started_at=""))
    assert RunStore(home).paths() == []
    RunStore(home).create("b" * 10).close()
    assert ((listed := cli("runs", "list", "--json")).stderr, json.loads(listed.stdout)) == ("", [])


def test_hide_model_is_not_taken_for_the_name_of_a_model(cli, model, configure):
    configure(HIDE_MODEL="true", LLM_MODEL="usual", PLANNER_MODEL="wise")
    assert json.loads(cli("users", "class", "--json").stdout)["models"] == ["usual", "wise"]
