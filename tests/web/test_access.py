import socket

import pytest

from console.commands import serve
from tests.support.server import serving
from web import api as routes

TOKEN = "a-token-0123456789"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"X-Forwarded-For": "203.0.113.9"},
    ],
)
def test_another_website_cannot_drive_it(api, model, headers):
    replies = [
        api.post("/agent/run", json={"prompt": "Go."}, headers=headers),
        api.post("/agent/sessions/s/files", files={"file": ("a", b"")}, headers=headers),
        api.get("/page/names", headers=headers),
        api.options("/agent/run", headers=headers),
    ]
    assert ({reply.status_code for reply in replies}, model.seen) == ({403}, [])
    assert not any("access-control-allow-origin" in reply.headers for reply in replies)


def test_a_form_of_an_old_browser_is_not_read_as_json(api):
    reply = api.post("/agent/run", content='{"prompt": "Go."}', headers={"Content-Type": "text/plain"})
    assert (reply.status_code, "application/json" in reply.json()["detail"]) == (422, True)


def test_the_token_guards_all_but_the_page_and_the_webhook(model, configure):
    configure(PLAYGROUND_API_TOKEN=TOKEN)
    with serving() as api:
        listed = api.get("/openapi.json", headers={"Authorization": f"bearer {TOKEN}", "Host": "tunnel.example"})
        paths = [
            *listed.json()["paths"].keys() - {"/callback"},
            "/docs",
            "/openapi.json",
            "/page/names",
            "//",
            "/nothing",
        ]
        for wrong in (
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": TOKEN},
            {"Authorization": b"Bearer \xe9"},
        ):
            assert {api.get(f"{api.base_url}{path}", headers=wrong).status_code for path in paths} == {401}
        assert [api.get(path).status_code for path in ("/", "/static/page.js", "/static/x.py")] == [200, 200, 404]
        assert api.post("/callback").status_code == 404


def test_health_has_no_secret(model, configure):
    configure(MCP_SERVER_URL="http://me:pw@127.0.0.1:9/path-key?k=query-key", LLM_EXTRA_BODY='{"user": "body-key"}')
    configure(TAVILY_API_KEY="short", PLANNER_MODEL="planner")
    with serving() as api:
        reply = api.get("/agent/health")
    health = reply.json()
    assert (health["sandbox"], health["models"]["planner"], health["models"]["llm"]) == ("wasm", "planner", "scripted")
    assert [
        word for word in ("sk-test", "pw", "-key", "short") if word in reply.text.replace("test_health_has_no", "")
    ] == []


def test_the_docs_load_nothing_from_elsewhere(api):
    assert "http" not in api.get("/docs").text
    assert api.get("/swagger/swagger-ui-bundle.js").status_code == 200


def test_a_bug_shows_no_key_and_no_traceback(api, monkeypatch, capsys):
    monkeypatch.setattr(routes, "all_sessions", lambda: int("sk-test-0123456789"))
    assert api.get("/agent/sessions").status_code == 500
    assert ("[hidden]" in (shown := capsys.readouterr().err), "Traceback" in shown) == (True, False)


@pytest.mark.parametrize(
    ("settings", "arguments", "named"),
    [
        ({}, ["--host", "0.0.0.0"], "PLAYGROUND_API_TOKEN"),
        ({"LINE_CHANNEL_SECRET": "s", "LINE_CHANNEL_ACCESS_TOKEN": "t"}, [], "PLAYGROUND_API_TOKEN"),
        ({"LINE_CHANNEL_SECRET": "s", "PLAYGROUND_API_TOKEN": TOKEN}, [], "LINE_CHANNEL_ACCESS_TOKEN"),
        ({}, ["--host", "a..b"], "--host"),
        ({}, [], "--port"),
    ],
)
def test_it_does_not_start_unsafely_or_wrongly(cli, model, configure, settings, arguments, named):
    configure(**settings)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1], *arguments)
    assert (result.returncode, named in result.stderr) == (2, True)


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setattr(serve, "find_spec", lambda name: None)
    assert ((result := cli("serve")).returncode, ".[web]" in result.stderr) == (2, True)
