"""A run of the server waits for a yes or a no."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.loopback import Loopback
from tests.support.model import act, call
from tests.support.server import events_of, eventually, serving


@pytest.fixture
def site(model, encoders, configure):
    """The model wants to delete something there."""
    with Loopback(lambda seen: {}) as server:
        configure(HTTP_ALLOWED_HOSTS=server.host)
        model.script(act(call("http_request", {"url": f"{server.url}/orders/7", "method": "DELETE"})), "Done.")
        yield server


@pytest.mark.parametrize(("answer", "sent"), [("yes", 1), ("no", 0)])
def test_a_stream_pauses_and_a_request_resumes_it(site, answer, sent):
    with serving() as api, ThreadPoolExecutor() as pool:
        stream = pool.submit(api.post, "/agent/stream", json={"prompt": "Go.", "agent": "react"})
        (asked,) = eventually(lambda: api.get("/agent/approvals").json())
        assert (asked["arguments"]["url"], site.seen) == (f"{site.url}/orders/7", [])
        replies = [api.post(f"/agent/approvals/{asked['id']}", json={"answer": answer}) for _ in range(2)]
        events = {event["type"]: event for event in events_of(stream.result().text)}
    assert ([reply.status_code for reply in replies], events["approval"]["id"]) == ([200, 404], asked["id"])
    assert (len(site.seen), len(events["result"]["blocked"])) == (sent, 1 - sent)


@pytest.mark.parametrize("more", [{}, {"approval_seconds": 0.1}])
def test_no_answer_in_time_is_a_no(site, more):
    with serving() as api:
        result = api.post("/agent/run", json={"prompt": "Go.", "agent": "react", **more}).json()
        assert (len(result["blocked"]), site.seen, api.get("/agent/approvals").json()) == (1, [], [])


@pytest.mark.slow
def test_the_page_asks(site, visit):
    from tests.support.page import ask, expect

    with serving() as api:
        ask(page := visit(api), "Go.", "react")
        expect(page.get_by_label("Approval")).to_contain_text("/orders/7")
        page.get_by_role("button", name="Yes", exact=True).click()
        expect(page.locator(".reply")).to_contain_text("Done.")
    assert [seen.method for seen in site.seen] == ["DELETE"]
