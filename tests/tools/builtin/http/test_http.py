"""Every request here goes to a loopback server of the test's own. Names are resolved by a stub."""

import asyncio
import gzip
import itertools

import httpx2
import pytest

from runtime.context import RunContext
from runtime.events import Blocked
from tests.support.loopback import Http, Loopback
from tools.builtin.http import host_guard
from tools.builtin.http.host_guard import HostGuard
from tools.builtin.http.tool import HttpTool
from tools.tool_manager import ToolManager

PAGES = {
    "/page": Http(
        "<h1>茶馆</h1><script>x()</script><a href='/m'>菜单</a>".encode("gbk"), content_type="text/html; charset=gb2312"
    ),
    "/missing": Http("no such thing", 404, "text/plain"),
    "/picture": Http(b"\x89PNG", content_type="image/png"),
    "/packed": Http(gzip.compress(b"a" * 9_000_000), content_type="text/plain", headers={"Content-Encoding": "gzip"}),
    "/slow": Http("late", delay=3),
    "/circle": Http("", 302, headers={"Location": "/circle"}),
}


def respond(seen):
    if seen.path == "/go":
        return Http("", int(seen.query.get("status", 302)), headers={"Location": seen.query["to"]})
    if seen.path == "/endless":
        return Http(itertools.repeat("b" * 65536), content_type="text/plain")
    return PAGES.get(seen.path, {"ok": True})


@pytest.fixture
def site():
    with Loopback(respond) as server:
        yield server


@pytest.fixture
def other():
    with Loopback(respond) as server:
        yield server


def fetch(tool, url, ask=None, **arguments):
    async def go():
        manager, ctx = ToolManager([tool]), RunContext(listeners=(events.append,), approver=ask)
        return await manager.run(ctx, "http_request", {"url": url, **arguments}, await manager.offer(ctx))

    events = []
    return asyncio.run(go()).result, any(isinstance(event, Blocked) for event in events)


@pytest.mark.parametrize(
    ("path", "result"),
    [
        ("/page", "# 茶馆\n\n[菜单](/m)"),
        ("/missing", "Error: HTTP 404\nno such thing"),
        ("/picture", "[content of type image/png, not shown]"),
        ("/go?to=/", '{"ok": true}'),
        ("/circle", "Error: The address redirects more than 5 times."),
    ],
)
def test_replies(site, path, result):
    assert fetch(HttpTool([site.host]), site.url + path) == (result, False)


def test_size_and_time_are_bounded(site, monkeypatch):
    for path in ("/endless", "/packed"):
        assert fetch(HttpTool([site.host]), site.url + path)[0].endswith("[Only the first 2 MB were read.]")
    monkeypatch.setattr(HttpTool, "timeout", 0.2)
    assert "timed out" in fetch(HttpTool([site.host]), site.url + "/slow")[0]


def test_a_host_that_is_not_listed_is_never_reached(site, other):
    tool = HttpTool([site.host])
    for url in (other.url, f"{site.url}/go?to={other.url}", f"http://{site.host}@{other.host}/", "file:///notes.txt"):
        assert fetch(tool, url)[1], url
    assert fetch(tool, site.url, headers={"Host": other.host})[1]
    assert other.seen == []


def test_headers_do_not_follow_a_redirect_to_another_site(site, other):
    fetch(HttpTool([site.host, other.host]), f"{site.url}/go?to={other.url}", headers={"X-Key": "mine"})
    assert ["x-key" in server.seen[0].headers for server in (site, other)] == [True, False]


@pytest.mark.parametrize(
    ("pattern", "url", "listed"),
    [
        ("shop.test", "https://SHOP.test.:8443/", True),
        ("shop.test:443", "https://shop.test/", True),
        ("shop.test:443", "http://shop.test/", False),
        ("shop.test", "https://shop.test.other.test/", False),
        ("*.shop.test", "https://a.b.shop.test/", True),
        ("*.shop.test", "https://myshop.test/", False),
    ],
)
def test_patterns(pattern, url, listed):
    guard = HostGuard([pattern, "*"], lambda host: ["1.2.3.4"])
    assert (asyncio.run(guard.addresses(httpx2.URL(url))) is None) == listed


def test_a_star_means_public_addresses_only(site):
    private = ["127.0.0.1", "10.1.2.3", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
    private += ["::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"]
    assert [address for address in private if host_guard.is_public(address)] == []
    tool = HttpTool(["*"], resolve=lambda host: ["127.0.0.1"])
    assert fetch(tool, f"http://shop.test:{site.server_port}/")[1]
    assert site.seen == []


def test_the_address_that_was_checked_is_the_one_that_is_used(site, monkeypatch):
    monkeypatch.setattr(host_guard, "is_public", lambda address: address == "127.0.0.1")
    answers = iter([["127.0.0.1"], ["127.0.0.1", "127.0.0.2"]])
    result = fetch(HttpTool(["*"], resolve=lambda host: next(answers)), f"http://shop.test:{site.server_port}/go?to=/")
    assert [seen.headers["host"] for seen in site.seen] == [f"shop.test:{site.server_port}"]
    assert result[1]


@pytest.mark.parametrize(
    ("answer", "setting", "sent"),
    [(None, None, False), (None, "http_request", True), ("yes", None, True), ("no", "calculator", False)],
)
def test_a_change_needs_approval(site, configure, answer, setting, sent):
    async def ask(question):
        assert (question.arguments["url"], question.arguments["body"]) == (site.url, {"a": "tea"})
        return answer

    configure(APPROVE_TOOLS=setting)
    _, blocked = fetch(HttpTool([site.host]), site.url, ask, method="put", body={"a": "tea"})
    assert (blocked, [(seen.method, seen.body) for seen in site.seen]) == (not sent, [("PUT", {"a": "tea"})] * sent)


def test_a_change_is_not_sent_again_after_a_redirect(site, configure):
    configure(APPROVE_TOOLS="all")
    tool = HttpTool([site.host])
    assert "new request" in fetch(tool, f"{site.url}/go?to=/x&status=307", method="DELETE")[0]
    fetch(tool, f"{site.url}/go?to=/x&status=303", method="POST", body="text")
    assert [seen.method for seen in site.seen] == ["DELETE", "POST", "GET"]


def test_the_setting_is_read_as_people_write_it(site, cli, configure):
    configure(HTTP_ALLOWED_HOSTS=f"Shop.test， {site.url}/")
    assert cli("tools", "call", "http_request", f'{{"url": "{site.url}"}}').stdout == '{"ok": true}\n'
    configure(HTTP_ALLOWED_HOSTS="shop.test/api")
    assert "without paths" in cli("tools", "list").stderr
