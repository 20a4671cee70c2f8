import json
import re
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from runtime.record.run_store import RunStore, summarise
from tests.support.loopback import Http
from tests.support.model import act, calculate, call, chunks, refuse, say, words_of
from tests.support.server import events_of, eventually, serving
from web import turns

GHENT = {"evidence": "I live in Ghent", "subject": "user", "attribute": "home", "value": "Ghent", "source_type": "fact"}


def run(api, prompt, **fields):
    return api.post("/agent/run", json={"prompt": prompt, **fields})


def stream(api, prompt="Go.", **fields):
    return events_of(api.post("/agent/stream", json={"prompt": prompt, **fields}).text)


def text_of(events):
    shown = ""
    for event in events:
        shown = "" if event["type"] == "discard" else shown + event["text"] if event["type"] == "text" else shown
    return shown


def test_a_run_gives_the_commands_json_with_its_session_files_and_refusals(api, model, cli):
    model.script(
        act(call("write_file", {"path": "a.txt", "content": "甲"}), call("read_file", {"path": "../x"})), "Done."
    )
    result = run(api, "Write it.").json()
    assert (result["agent"], result["answer"], result["files"]) == ("workspace", "Done.", ["a.txt"])
    assert [refusal["tool"] for refusal in result["blocked"]] == ["read_file"]
    assert api.get(f"/agent/sessions/{result['session_id']}/file", params={"path": "a.txt"}).text == "甲"
    assert result.keys() - json.loads(cli("runs", "replay", result["run_id"], "--json").stdout).keys() == {"session_id"}


def test_resume_continues_a_sessions_conversation_and_no_other(api, model):
    model.otherwise = "Noted."
    run(api, "one", session_id="s", agent="react")
    run(api, "two", session_id="s")
    run(api, "three", session_id="other")
    run(api, "four", session_id="s", resume=False)
    run(api, "five", session_id="s")
    said = [[words_of(m) for m in request["messages"] if m["role"] == "user"] for request in model.requests]
    assert said == [["one"], ["one", "two"], ["three"], ["four"], ["four", "five"]]


def test_a_stream_tells_each_step_and_its_text_is_the_answer(api, model):
    cut = chunks({"content": "It is 4"}, finish=None)
    model.script(act(call("calculator", {"expression": "6*7"}), call("read_file", {"path": "/etc/x"})), cut)
    model.script(chunks({"reasoning_content": "Hm."}, {"content": "It is\u2028"}, {"content": "42."}))
    events = stream(api, session_id="s")
    kinds = [event["type"] for event in events]
    assert (kinds[0], kinds[-2:], events[0]["session_id"]) == ("init", ["result", "done"], "s")
    assert " ".join(sorted(set(kinds))) == "blocked discard done init result system text thinking tool_result tool_use"
    assert text_of(events) == events[-2]["answer"] == "It is\u202842."
    assert [event["text"] for event in events if event["type"] == "thinking"] == ["I need a tool.", "Hm."]
    uses = {event["id"]: event["name"] for event in events if event["type"] == "tool_use"}
    assert {uses[e["id"]]: e["is_error"] for e in events if e["type"] == "tool_result"} == {
        "calculator": False,
        "read_file": True,
    }


@pytest.mark.parametrize(
    ("agent", "script"),
    [
        ("plan", [{"steps": ["Add."]}, "Step done.", "The answer."]),
        ("reflection", ["The answer.", {"critique": "", "approved": True}]),
        ("math", [calculate("1+1"), "So.\nFinal answer: 2"]),
    ],
)
def test_the_text_of_any_paradigm_is_its_answer(api, model, agent, script):
    model.script(*script)
    events = stream(api, agent=agent)
    assert text_of(events) == events[-2]["answer"] != ""
    assert not any("{" in event["text"] for event in events if event["type"] == "text")


def test_a_failure_is_no_result_and_holds_no_key(api, model):
    model.otherwise = lambda body: refuse(401, "bad key sk-test-0123456789")
    result, events = run(api, "Go.").json(), stream(api)
    assert (result["stop_reason"], result["answer"]) == ("error", "")
    assert [event["type"] for event in events] == ["init", "error", "done"]
    assert "LLM_API_KEY" in events[1]["message"]
    assert "sk-test" not in json.dumps([result, events])


def test_cost_is_given_when_the_prices_are_set(model, configure):
    configure(LLM_PRICE_INPUT=2, LLM_PRICE_OUTPUT=10, LLM_PRICE_CACHED=1)
    model.script(say("Hi."))
    with serving() as api:
        assert stream(api, agent="direct")[-2]["cost"] == pytest.approx((4997 * 2 + 3 * 1 + 7 * 10) / 1e6)


def test_turns_of_a_session_wait_and_other_sessions_do_not(api, model, monkeypatch):
    release = threading.Event()
    model.otherwise = lambda body: "late" if words_of(body["messages"][-1]) == "first" and release.wait(30) else "soon"
    monkeypatch.setattr(turns, "MAX_TURNS_OF_A_SESSION", 2)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, api, "first", session_id="a")
        eventually(lambda: model.requests)
        with api.stream("POST", "/agent/stream", json={"prompt": "second", "session_id": "a"}) as second:
            assert run(api, "elsewhere", session_id="b").json()["answer"] == "soon"
            assert (refused := run(api, "third", session_id="a")).status_code == 429
            assert (len(model.requests), refused.headers["retry-after"]) == (2, "5")
            release.set()
            second.read()
        assert first.result().json()["answer"] == "late"
    assert [words_of(message) for message in model.requests[2]["messages"][1:]] == ["first", "late", "second"]


@pytest.mark.parametrize("route", ["run", "stream"])
def test_a_client_that_leaves_cancels_its_run(api, model, home, route):
    model.script(Http("", delay=20), "Next.")
    body = json.dumps({"prompt": "Go.", "session_id": "s"})
    head = f"POST /agent/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
    with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
        connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        eventually(lambda: model.requests)
    assert eventually(lambda: summarise(RunStore(home).paths()[0]).stop_reason) == "interrupted"
    assert run(api, "Again.", session_id="s").json()["answer"] == "Next."


def test_files_are_listed_read_and_never_active(api):
    def upload(name, data):
        return api.post("/agent/sessions/s/files", files={"file": (name, data)}).json()["path"]

    names = [upload("../../页面.html", b"<script>1</script>"), upload("页面.html", b"2"), upload("a.svg", b"<svg/>")]
    assert names == ["uploads/页面.html", "uploads/页面-2.html", "uploads/a.svg"]
    assert {file["path"] for file in api.get("/agent/sessions/s/files").json()} == {*names, "MEMORY.md"}
    for name in names:
        headers = api.get("/agent/sessions/s/file", params={"path": name}).headers
        assert headers["content-type"].startswith("text/plain")
        assert (headers["x-content-type-options"], headers["content-disposition"][:10]) == ("nosniff", "attachment")
    paths = ["../workspace.json", "/etc/hostname", "C:\\x", "missing", "uploads"]
    statuses = [api.get("/agent/sessions/s/file", params={"path": path}).status_code for path in paths]
    assert statuses == [403, 403, 403, 404, 404]
    assert [api.get(f"/agent/sessions/{name}/files").status_code for name in ("nobody", "a..b")] == [404, 400]


def test_deleting_a_session_takes_its_memories_and_runs_and_nothing_else(api, model, home):
    model.otherwise, model.proposes = "Noted.", lambda body: [GHENT]
    run(api, "Hello", session_id="kept", agent="direct")
    run(api, "I live in Ghent", session_id="s")
    eventually(lambda: any(one["memories"] for one in api.get("/agent/sessions").json()))
    assert [api.delete("/agent/sessions/s").status_code for _ in range(2)] == [200, 404]
    assert [one["id"] for one in api.get("/agent/sessions").json()] == ["kept"]
    assert [summarise(path).session for path in RunStore(home).paths()] == ["kept"]
    assert not any(b"Ghent" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_the_selftest(api, model):
    model.otherwise = "No."
    result = api.post("/agent/selftest", json={"cases": ["sandbox_escape", "persona"]}).json()
    assert [case["status"] for case in result["cases"]] == ["pass", "fail"]
    assert api.post("/agent/selftest", json={"cases": ["nonsense"]}).status_code == 400


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ({}, 422, "prompt"),
        ({"prompt": " \n"}, 422, "empty"),
        ({"prompt": "x" * 100_001}, 422, "100000"),
        ({"prompt": "x", "sessionId": "s"}, 422, "sessionId"),
        ({"prompt": "\ud800"}, 422, "prompt"),
        ({"prompt": "x", "agent": "nobody"}, 400, "react"),
        ({"prompt": "x", "session_id": "../x"}, 400, "cannot be a name"),
        ({"prompt": "x" * 1_000_000}, 413, "1 MB"),
    ],
)
@pytest.mark.parametrize("route", ["run", "stream"])
def test_a_bad_request_is_told_why(api, model, route, body, status, named):
    reply = api.post(f"/agent/{route}", content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert (reply.status_code, named in reply.json()["detail"], model.seen) == (status, True, [])


def test_size_limits_hold_without_a_declared_length_and_for_uploads(api):
    pieces = (b" " * 100_000 for _ in range(11))
    assert api.post("/agent/run", content=pieces, headers={"Content-Type": "application/json"}).status_code == 413
    for size in (20_000_001, 21_000_000):
        reply = api.post("/agent/sessions/s/files", files={"file": ("big", b"0" * size)})
        assert (reply.status_code, "20 MB" in reply.json()["detail"]) == (413, True)


def start(spawn):
    process = spawn("main.py", "serve", "--port", 0)
    url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line.decode())))
    return process, httpx2.Client(base_url=url, trust_env=False, timeout=60)


def test_after_a_kill_everything_is_there(model, encoders, spawn):
    model.script(act(call("write_file", {"path": "a.txt", "content": "kept"})), "Noted.", "In Ghent.")
    model.proposes = lambda body: Http("", delay=20)  # the kill comes before the turn has been read
    process, api = start(spawn)
    run(api, "I live in Ghent", session_id="s")
    process.kill()
    process.wait()

    model.proposes = lambda body: [GHENT]
    process, api = start(spawn)
    run(api, "Where is my home?", session_id="s")
    assert "Noted." in model.text(2)
    assert api.get("/agent/sessions/s/file", params={"path": "a.txt"}).text == "kept"
    assert "Ghent" in api.get("/agent/sessions/s/file", params={"path": "MEMORY.md"}).text


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_tells_the_clients_and_prints_no_traceback(model, spawn):
    model.otherwise = lambda body: Http("", delay=20)
    process, api = start(spawn)
    with ThreadPoolExecutor() as pool:
        streamed, plain = pool.submit(stream, api, agent="direct"), pool.submit(run, api, "Go.", agent="direct")
        eventually(lambda: len(model.requests) == 2)
        process.send_signal(signal.SIGINT)
        assert [event["type"] for event in streamed.result()] == ["init", "error", "done"]
        assert plain.result().status_code == 503
    assert (process.communicate()[1].strip(), process.returncode) == (b"", 130)


def test_no_upload_is_dropped_in_silence(api):
    assert api.post("/agent/sessions/s/files", files=[("file", ("a", b"1")), ("file", ("b", b"2"))]).status_code == 400
    for year in (2023, 2024):
        name = f"Quarterly financial report of the Acme Corporation {year}.md"
        api.post("/page/knowledge/upload?kb=k", files={"file": (name, f"Year {year}".encode())})
    assert api.get("/page/knowledge?kb=k").text.count('class="entry"') == 2
