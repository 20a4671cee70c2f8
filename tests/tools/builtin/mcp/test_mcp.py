import asyncio
import json
import socket
import sys
from pathlib import Path

import pytest

from lab.replay.replay import replay
from runtime.errors import UsageError
from runtime.events import Notice
from runtime.record.run_store import RunStore
from runtime.settings import Settings
from tests.support import ROOT
from tests.support.model import act, calculate, call
from tests.support.runs import notices, of_type, run, wait_until
from tools.builtin import bundled_listing
from tools.builtin.mcp.config import read_config

PEER = ROOT / "tests" / "support" / "mcp_peer.py"
OLD_PEER = PEER.with_name("old_mcp_peer.py")


@pytest.fixture
def servers(configure):
    def write(**entries):
        Path("mcp.json").write_text(json.dumps({"mcpServers": entries}), encoding="utf-8")
        configure(MCP_CONFIG="mcp.json")

    return write


def offered(model):
    return [tool["function"]["name"] for tool in model.requests[0]["tools"]]


def test_awkward_names_are_mapped_and_a_death_costs_one_warning(model, servers, configure):
    configure(WORD="hello")
    servers(peer={"command": sys.executable, "args": [str(PEER)], "env": {"GREETING": "${WORD}"}})
    model.script(
        act(call("files_read", {"path": "a"}), call("calculator_2", {"a": 1, "b": 2}), call("search_tool", {})),
        act(call("die", {}), call("die", {})),
        calculate("2+2"),
        "done",
    )
    response = run(tool_names=None)
    results = [use.result for use in response.tool_calls]
    assert results[:3] == ["contents of a", "3", "hello\n[image of type image/png, not shown]"]
    assert "unavailable" in results[3]
    assert (results[5], response.answer, len(of_type(response, Notice))) == ("4", "done", 1)


def test_servers_that_are_down_or_hang_cost_one_warning_each(model, servers, configure):
    configure(MCP_CONNECT_TIMEOUT=0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        servers(
            hangs={"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
            missing={"command": "no-such-program"},
            down={"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"},
            unset={"command": "${NOT_SET_ANYWHERE}"},
            off={"command": "no-such-program", "disabled": True},
        )
        model.script("fine", "fine")
        response = run(tool_names=None)
    assert (response.answer, len(of_type(response, Notice))) == ("fine", 4)
    assert "NOT_SET_ANYWHERE is not set" in notices(response)
    assert notices(run(tool_names=None)) == ""


def test_naming_only_built_in_tools_loads_no_server(model, servers):
    servers(missing={"command": "no-such-program"})
    model.script("fine")
    assert notices(run(tool_names=["calculator"])) == ""
    assert offered(model) == ["calculator"]


def test_the_bundled_server_starts_by_itself(model, configure, services):
    configure(TAVILY_API_KEY="tvly-good-key")
    model.script(act(call("weather", {"city": "Taipei"}), call("web_search", {"query": "mcp"})), "done")
    weather, search = run(tool_names=None).tool_calls
    assert "21.5 °C and rain" in weather.result
    assert "A protocol." in search.result


def test_the_bundled_server_over_http_and_its_death(model, spawn, configure, services):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = spawn("mcp_server/mcp_server.py", "--port", port)
    wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
    configure(MCP_SERVER_URL=f"http://127.0.0.1:{port}/mcp", HTTP_PROXY=services.url, NO_PROXY=None, no_proxy=None)
    assert b"wikipedia" in spawn("mcp_server/mcp_test.py").communicate()[0]

    def kill_then_call(body):
        server.kill()
        server.wait()
        return act(call("wikipedia", {"query": "again"}))

    model.script(act(call("wikipedia", {"query": "Turing"})), kill_then_call, "done")
    response = run(tool_names=None)
    assert "web_search" not in offered(model)
    assert [use.is_error for use in response.tool_calls] == [False, True]
    assert (response.answer, len(of_type(response, Notice))) == ("done", 1)


def test_the_self_check_runs_as_a_script_and_stores_nothing(spawn, home):
    process = spawn("tools/tool_manager.py")
    output = process.communicate()[0].decode()
    assert process.returncode == 0
    assert "-> 84" in output
    assert "born in London" in output
    assert not home.exists()


def test_a_config_file_may_be_saved_as_editors_save_it():
    text = '{\r\n// mine\r\n"mcpServers": {"a": {"url": "http://127.0.0.1:1/mcp", /* why */},},}'
    (path := Path("mcp.json")).write_bytes(text.encode("utf-16"))
    assert [server.url for server in read_config(path)] == ["http://127.0.0.1:1/mcp"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"mcpServers": {“a”: 1}}', "line 2"),
        ("[]", "mcpServers"),
        ("[" * 100_000, "recursion"),
    ],
    ids=range(3),
)
def test_a_wrong_config_file_is_explained(text, message):
    (path := Path("mcp.json")).write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        read_config(path)


def test_the_spellings_of_other_clients_are_read_and_a_bad_entry_fails_alone(model, configure, docs):
    entries = {
        "gemini": {"httpUrl": "http://127.0.0.1:1/a"},
        "cherry": {"baseUrl": "http://127.0.0.1:1/b", "command": "", "isActive": True},
        "off": {"isActive": False, "args": 7},
        "peer": {"command": [sys.executable, str(PEER)], "env": {"GREETING": "${workspaceFolder}", "DEBUG": True}},
        "empty": {},
        "wrong": {"command": "x", "args": "y"},
        "asks": {"command": "x", "env": {"KEY": "${input:api-key}"}},
    }
    docs.write(".vscode/mcp.json", f"```json\n{json.dumps({'servers': entries})}\n```\n")
    gemini, cherry, peer, *_ = read_config(docs / ".vscode" / "mcp.json")
    assert (gemini.url, cherry.url, peer.env["DEBUG"]) == ("http://127.0.0.1:1/a", "http://127.0.0.1:1/b", "true")

    del entries["gemini"], entries["cherry"]
    docs.write(".vscode/mcp.json", json.dumps({"mcp": {"servers": entries}}))
    configure(MCP_CONFIG=docs / ".vscode" / "mcp.json")
    model.script(act(call("search_tool", {})), "done")
    response = run(tool_names=None)
    assert response.tool_calls[0].result.startswith(f"{docs}\n")
    assert all(said in notices(response) for said in ("empty needs either", "wrong.args", "input:api-key is not set"))


@pytest.mark.parametrize("protocol", ["today's", "older"])
def test_results_are_whole_the_proxy_is_handed_on_and_new_tools_are_offered(model, servers, configure, protocol):
    configure(https_proxy="http://127.0.0.1:1", PRIVATE_THING="x")
    servers(peer={"command": sys.executable, "args": [str(PEER if protocol == "today's" else OLD_PEER)]})
    first = [call(name, {}) for name in ("summary", "fails", "environment", "unlock")]
    model.script(act(*first), act(call("unlocked", {})), "done")
    response = run(tool_names=None)
    summary, failure, environment, _, unlocked = (use.result for use in response.tool_calls)
    assert (summary, failure) == ('Two rows.\n{"rows": [1, 2]}', 'Error: {"code": "NO_ROOM"}')
    assert ("https_proxy" in environment.lower(), "PRIVATE_THING" in environment, unlocked) == (True, False, "open")
    assert asyncio.run(replay(RunStore(Settings().playground_home).open("last"))).answer == "done"


@pytest.mark.slow
def test_the_shipped_list_of_bundled_tools_is_current():
    shipped = json.loads(bundled_listing.SHIPPED.read_bytes())
    assert shipped == asyncio.run(bundled_listing.asked_afresh()), "run: python -m tools.builtin.bundled_listing"


def test_an_edited_bundled_server_is_asked(monkeypatch):
    class Server:
        asked = 0

        async def tools(self):
            self.asked += 1
            return [{"name": "mine"}]

    server = Server()
    monkeypatch.setattr(bundled_listing, "_digest", lambda settings: "edited")
    assert (asyncio.run(bundled_listing.bundled_tools(server, Settings())), server.asked) == ([{"name": "mine"}], 1)


def test_the_bundled_server_can_stay_beside_others(cli, configure):
    configure(MCP_CONFIG="mcp.json")
    Path("mcp.json").write_text(
        '{"mcpServers": {"off": {"command": "none", "args": null, "enabled": false}}}', encoding="utf-8"
    )
    assert '"bundled": {}' in cli("tools", "call", "weather").stderr
    assert "SQL_DATABASE" in cli("tools", "call", "query_sql").stderr
    Path("mcp.json").write_text('{"mcpServers": {"bundled": {}}}', encoding="utf-8")
    assert "weather" in cli("tools", "list").stdout
