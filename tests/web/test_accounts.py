"""A class on one server: nobody sees another's things, and nobody spends more than they may."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import openai
import pytest
from fastapi.routing import iter_route_contexts

from course.classroom import accounts
from course.classroom.accounts import Spending
from database import background_work
from rag.document_preprocess.pages import Page
from rag.rag_store import get_rag_store
from runtime.record.run_file import RunWriter
from tests.support import ROOT
from tests.support.loopback import Http
from tests.support.model import act, call, refuse, say
from tests.support.server import events_of, eventually, serving
from web.app import create_app

OWNER = "owners-token-0123456789"
CALL = 5007  # the tokens of each scripted reply


class Room(dict):
    """Each person's client, by name."""

    def join(self, name, **budget):
        return self.with_token(name, accounts.add([(name, Spending(**budget))])[name])

    def with_token(self, name, token):
        headers = {"Authorization": f"Bearer {token}"}
        self[name] = httpx2.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60)
        self[name].openai = openai.OpenAI(base_url=f"{self.url}/v1", api_key=token)
        return self[name]


@pytest.fixture
def room(model, encoders, configure):
    configure(PLAYGROUND_API_TOKEN=OWNER, LLM_PRICE_INPUT=1, LLM_PRICE_OUTPUT=1)
    configure(PROFILE_BIG_MODEL="big", PROFILE_BIG_PRICE_INPUT=9, PROFILE_BIG_PRICE_OUTPUT=9)
    model.otherwise, people = "Fine.", Room()
    with serving(app := create_app()) as api:
        people.url, people.app = str(api.base_url), app
        people.with_token("owner", OWNER)
        yield people
        for client in people.values():
            client.close()


def chat(client, prompt="Hi", agent="chat", **more):
    return client.post("/agent/run", json={"prompt": prompt, "agent": agent, "session_id": "default", **more})


def job_of(client, path, **body):
    address = client.post(f"{path}?session=default", json=body).json()["address"]
    return (job := address.partition("job=")[2]), events_of(client.get(f"/page/jobs/{job}").text)


def make_one_of_everything(client, model, word):
    """Returns the ids of those things, by the names that the routes give them."""
    model.script(act(call("write_file", {"path": f"{word}.txt", "content": word})), f"Saved {word}.")
    run = chat(client, f"My word is {word}", "workspace").json()["run_id"]
    client.post("/page/memories/add?session=default", json={"text": f"I like {word}"})
    client.post("/page/persona?session=default", json={"text": f"Say {word}"})
    client.post("/page/knowledge/upload?kb=default", files={"file": (f"{word}.md", f"About {word}.".encode())})
    client.post("/page/evaluate/upload", files={"file": ("mine.csv", f"question,answer\n{word}?,1".encode())})
    client.post(f"/class/hand-ins/{word}", files={"file": ("a.py", word.encode())})
    client.post("/page/learn/seen?name=react")
    job, events = job_of(client, "/page/evaluate", tasks="mine.csv")
    memory = json.loads(client.get("/page/memories/export?session=default").text)["id"]
    source = re.search(r"source=([^\"]+)", client.get("/page/knowledge?kb=default").text)[1]
    return {"run": run, "ids": run, "job": job, "job_id": job, "source": httpx2.QueryParams(f"s={source}")["s"]} | {
        "id": [events[-2]["address"].partition("id=")[2], memory, "default", "1"],
        "path": f"{word}.txt",
        "what": word,
    }


def every_request(app, ids):
    """Each route of the server, also a new one, with another person's ids in all its parameters."""
    for one in ids["id"]:
        values = {"session": "default", "kb": "default", "view": "evaluate", "name": "react", "ending": "csv", "at": 1}
        values |= ids | {"id": one, "query": "word like about", "student": accounts.accounts()[0].id}
        for route in iter_route_contexts(app.routes):
            for method in route.methods or ():
                yield method, re.sub(r"\{(\w+).*?\}", lambda found, values=values: values[found[1]], route.path), values


@pytest.mark.parametrize("victim", ["ann", "owner"])
def test_no_route_shows_or_changes_what_is_another_persons(room, model, home, victim):
    room.join("ann"), (bo := room.join("bo"))
    ids = make_one_of_everything(room[victim], model, "quillfeather")

    def own_view():
        views = ("/page/runs", "/page/memories", "/page/knowledge", "/page/sidebar", "/page/experiments/evaluate")
        return [room[victim].get(view, params={"session": "default", "kb": "default"}).text for view in views]

    before, requests = own_view(), list(every_request(room.app, ids))
    assert len({path for _, path, _ in requests}) > 60 and all("quillfeather" in view for view in before[:4])
    for method, path, values in requests:
        body = None if method in ("GET", "HEAD") else {"run": ids["run"], "at": 1}
        reply = bo.request(method, path, params=values, json=body)
        assert reply.status_code < 500, path
        assert "quillfeather" not in reply.text or reply.status_code == 404, path  # which repeats what was asked for
    named = [
        f"/page/report?ids={ids['run']}",
        f"/page/jobs/{ids['job']}",
        f"/page/experiments/export?ending=csv&id={ids['id'][0]}",
    ]
    assert ([bo.get(path).status_code for path in named], own_view()) == ([404] * 3, before)
    model.seen.clear()
    chat(bo, "What do I like?", "workspace")
    assert "quillfeather" not in json.dumps([seen.body for seen in model.seen])


def test_every_route_but_the_page_itself_needs_a_token(model, encoders):
    accounts.add([("ann", Spending())])  # and the owner has set no token
    with serving(app := create_app()) as api:
        routes = [(method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods or ()]
        open_ones = {
            path for method, path in routes if api.request(method, re.sub("[{}:]", "", path)).status_code != 401
        }
    assert open_ones == {"/", "/callback", "/static/{name}"}


def test_a_profile_works_in_the_persons_own_home(room, home):
    ann = room.join("ann")
    assert (
        ann.post("/page/step?session=default", json={"prompt": "x", "agent": "chat", "model": "big"}).status_code == 400
    )
    accounts.change_classroom(models=["big"])
    job_of(ann, "/page/evaluate", tasks="starter-en", limit=1, models="big", agents=["chat"])
    assert (len(list(home.glob("people/*/runs/*"))), list(home.glob("runs/*")), list(home.glob("evaluations/*"))) == (
        2,
        [],
        [],
    )


def test_what_is_shared_can_be_read_and_not_changed(room, model, cli):
    get_rag_store().put("course", "/teacher/rules.md", [Page("The exam is in May.")])
    get_rag_store().put("private", "/teacher/exam.md", [Page("The exam asks about ReAct.")])
    Path("week1.csv").write_text("question,answer\n1+1?,2", encoding="utf-8")
    cli("users", "share", "--kb", "course", "--tasks", "week1.csv")
    ann = room.join("ann")
    model.script(act(*(call("rag_query", {"query": "exam", "knowledge_base": kb}) for kb in ("course", "private"))))
    results = [use["result"] for use in chat(ann, agent="react").json()["tool_calls"]]
    assert ["in May" in results[0], "ReAct" in results[1], "private" in str(model.requests[0])] == [True, False, False]
    assert [
        ann.post(f"/page/knowledge/{change}?kb=course&source=/teacher/rules.md").status_code
        for change in ("clear", "remove")
    ] == [403] * 2
    assert "in May" in ann.get("/page/knowledge/search?kb=course&query=exam").text
    assert "week1.csv" in ann.get("/page/evaluate/tasks").text


def holding(folder, word):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes().lower()]


@pytest.mark.parametrize(("change", "is_still_shared"), [("remove", True), ("clear", False)])
def test_a_removed_document_leaves_the_students_runs_and_conversations(room, model, cli, change, is_still_shared):
    secret = "The safe opens with the word quillfeather, as Marguerite told us."
    get_rag_store().put("course", source := str(Path("safe.md").resolve()), [Page(f"# Combinations\n\n{secret}")])
    cli("users", "share", "--kb", "course")
    ann, bo = room.join("ann"), room.join("bo")
    model.script(act(call("rag_query", {"query": "safe", "knowledge_base": "course"})), "It is quillfeather [1].")
    chat(ann, "How does the safe open?", "workspace")
    chat(bo, secret, "workspace")  # he has it from elsewhere
    anns, bos = (account.home for account in accounts.accounts())
    eventually(lambda: [len(list(one.glob("runs/*"))) for one in (anns, bos)] == [2, 2] and not RunWriter.in_progress)
    assert len(holding(anns, "quillfeather")) > 1
    if not is_still_shared:
        cli("users", "share", "--kb", "course", "--stop")

    reply = room["owner"].post(f"/page/knowledge/{change}", params={"kb": "course", "source": source})
    assert (reply.status_code, holding(anns, "quillfeather"), holding(anns, "marguerite")) == (200, [], [])
    assert holding(anns, "how does the safe open") and holding(bos, "quillfeather")
    chat(ann, "Again?", "workspace")
    assert ("[forgotten]" in model.text(-1), "quillfeather" in model.text(-1)) == (True, False)


def test_what_a_student_forgets_leaves_the_embedded_models_saved_prompts(room, home):
    ann = room.join("ann")
    ann.post("/page/memories/add?session=default", json={"text": "I like quillfeather"})
    (saved := home / "cache" / "prompts" / "saved").parent.mkdir(parents=True)
    saved.write_text("quillfeather", encoding="utf-8")
    memory = json.loads(ann.get("/page/memories/export?session=default").text)["id"]
    assert (ann.post(f"/page/memories/forget?session=default&id={memory}").status_code, saved.exists()) == (200, False)


def test_a_budget_stops_parallel_requests_within_one_call(room, model):
    ann, model.otherwise = (
        room.join("ann", max_tokens=3 * CALL + 1),
        lambda body: Http(say("Fine.").body, content_type="text/event-stream", delay=0.1),
    )
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda number: chat(ann, agent="direct", session_id=str(number)), range(10)))
    assert (sorted(reply.status_code for reply in replies), len(model.requests)) == ([200] * 4 + [429] * 6, 4)
    assert chat(ann).json() == {"detail": "Your budget is used up. Your teacher can raise it."}
    assert ann.post("/page/compare?session=default", json={"prompt": "x"}).status_code == 429
    assert ("0 tokens left" in ann.get("/page/account").text, ann.get("/agent/sessions").status_code) == (True, 200)


def test_background_calls_count_and_the_class_has_a_budget_too(room, model):
    ann, bo = room.join("ann"), room.join("bo")
    accounts.change_classroom(max_cost=2 * CALL / 1e6)
    chat(ann, "I live in Ghent")
    eventually(lambda: accounts.account_called("ann").tokens == 2 * CALL)
    assert ("class is used up" in chat(bo).text, chat(room["owner"]).status_code) == (True, 200)


def test_an_evaluation_stops_at_the_budget(room, model):
    _, events = job_of(room.join("ann", max_tokens=5 * CALL), "/page/evaluate", tasks="starter-en", repeat=9, jobs=64)
    assert ("budget is used up" in events[-2]["message"], len(model.requests)) == (True, 5)


def test_a_budget_in_money_is_not_ignored_where_there_are_no_prices(model, encoders):
    token = accounts.add([("ann", Spending(max_cost=1))])["ann"]
    with serving() as api:
        api.headers["Authorization"] = f"Bearer {token}"
        assert ("no prices" in chat(api).text, model.seen) == (True, [])


@pytest.mark.parametrize("stream", [False, True])
def test_a_real_model_is_reached_with_the_students_token(room, model, stream):
    create = room.join("ann", max_tokens=CALL).openai.chat.completions.create
    asked = {"messages": [{"role": "user", "content": "Hi"}], "stream": stream}
    model.script(refuse(400, "no seeds"), refuse(401, "wrong key sk-te***89"), act(call("f", {"a": 1})))
    for error, words, more in (
        (openai.NotFoundError, "no agent called big", {"model": "big"}),
        (openai.BadRequestError, "api_base", {"extra_body": {"api_base": "x"}}),
        (openai.BadRequestError, "no seeds", {"seed": 1}),
        (openai.InternalServerError, "Its terminal says why", {}),
    ):
        with pytest.raises(error, match=words):
            create(**{"model": "scripted", **asked, **more})
    reply = create(model="scripted", tools=[{"type": "function", "function": {"name": "f"}}], **asked)
    message = list(reply)[1].choices[0].delta if stream else reply.choices[0].message
    assert (message.tool_calls[0].function.name, model.seen[-1].headers["authorization"]) == (
        "f",
        "Bearer sk-test-0123456789",
    )
    with pytest.raises(openai.RateLimitError) as raised:
        create(model="scripted", **asked)
    assert raised.value.code == "insufficient_quota"


def test_a_student_works_and_hands_in_at_the_terminal_and_the_teacher_marks_it(room, model, cli, spawn, tmp_path):
    from tests.course.test_exercises import write

    token, folder = accounts.add([("=王芳", Spending())])["=王芳"], write("guard")
    own = {
        "PLAYGROUND_HOME": str(tmp_path / "hers"),
        "LLM_BASE_URL": f"{room.url}/v1",
        "LLM_API_KEY": token,
        "LLM_MODEL": "",
    }
    assert spawn("main.py", "run", "direct", "Hi", **own).communicate()[0].strip() == b"Fine."
    assert spawn("main.py", "hand-in", folder, **own).wait() == 0
    assert json.loads(cli("mark", "guard", "--json").stdout)["marks"][0]["score"] == 1
    student = room.with_token("student", token)
    assert "100%" in student.get("/class/hand-ins/guard/feedback").text
    assert (student.get("/page/teacher").status_code, "100%" in room["owner"].get("/page/teacher").text) == (403, True)
    assert re.search(rf"'=王芳,0,{CALL},,.*,1\s*$", room["owner"].get("/page/teacher/export").text)


def test_work_is_not_handed_in_to_a_models_server(model, cli):
    Path("a.py").write_text("mine", encoding="utf-8")
    assert (cli("hand-in", "a.py").returncode, [seen.method for seen in model.seen]) == (2, ["GET"])


def test_a_token_is_only_a_hash_and_removal_leaves_nothing(room, model, cli, home):
    first = json.loads(cli("users", "add", "Ann Quillfeather", "--json").stdout)["token"]
    second = json.loads(cli("users", "token", "ann quillfeather", "--json").stdout)["token"]
    old, ann = room.with_token("old", first), room.with_token("ann", second)
    make_one_of_everything(ann, model, "quillfeather")

    def is_stored(text):
        return any(text.encode() in path.read_bytes().lower() for path in home.rglob("*") if path.is_file())

    assert (chat(old).status_code, is_stored(second), is_stored("quillfeather")) == (401, False, True)
    cli("users", "remove", "Ann Quillfeather", "--yes")
    assert (chat(ann).status_code, is_stored("quillfeather"), accounts.classroom().tokens > 0) == (401, False, True)


def test_what_was_stored_before_there_were_accounts_is_the_owners(room, home):
    shutil.copytree(ROOT / "tests" / "stored" / "home-3", home, dirs_exist_ok=True)
    listed = [
        [one["id"] for one in client.get("/agent/sessions").json()] for client in (room["owner"], room.join("ann"))
    ]
    assert (sorted(listed[0]), listed[1]) == (["long", "工作"], [])


@pytest.mark.slow
def test_a_sign_in_link_leaves_the_address_bar(room, visit):
    from tests.support.page import ask, expect

    token = accounts.add([("ann", Spending(max_tokens=100_000))])["ann"]
    ask(page := visit(room["owner"], f"#token={token}"), "Hi", "direct")
    expect(page.locator("#account")).to_contain_text("94,993 tokens left")
    assert token not in page.url


def test_a_remote_embedder_is_paid_for_also_in_the_background(room, encoders, monkeypatch):
    monkeypatch.setattr(background_work, "RETRY_SECONDS", 0.05)

    def upload(name):
        room["ann"].post("/page/knowledge/upload?kb=k", files={"file": (name, f"A note called {name}. ".encode() * 20)})

    def waiting():
        return room["ann"].get("/page/knowledge/embedding?kb=k").text.strip()

    room.join("ann", max_tokens=50), room.join("bo")
    upload("a.md")
    eventually(lambda: not waiting())
    ann, bo = accounts.accounts()
    assert (ann.tokens > 50, ann.cost, bo.tokens) == (True, pytest.approx(ann.tokens / 1e6), 0)
    asked = len(encoders.seen)
    upload("b.md")
    eventually(lambda: "used up" in waiting())
    assert "called a.md" in room["ann"].get("/page/knowledge/search?kb=k&query=note").text
    assert len(encoders.seen) == asked
    accounts.change(ann, max_tokens=None)
    eventually(lambda: not waiting())
    assert accounts.classroom().tokens == accounts.account_called("ann").tokens > 1.5 * ann.tokens


def test_no_picture_is_made_under_a_budget(room, model, configure):
    configure(IMAGE_MODEL="painter")
    model.script(act(call("generate_image", {"prompt": "a cat"})))
    chat(room.join("ann", max_tokens=10**6), agent="workspace")
    assert "cannot be counted" in model.text(1)
