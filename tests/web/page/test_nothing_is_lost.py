"""The address holds the page's state, and no reload, click or failure loses what was typed."""

import pytest

from runtime.record.run_store import RunStore
from tests.support.loopback import Http
from tests.support.model import act, call, refuse, words_of
from tests.support.page import ask, expect, held, pick
from tests.support.server import eventually
from web.page.views import chat

pytestmark = pytest.mark.slow


def test_a_double_click_starts_one_run_and_does_not_stop_it(api, model, visit, home):
    model.otherwise, release = held("Done.")
    expect((page := visit(api)).locator("#turns > div")).to_be_attached()
    page.fill("#composer textarea", "Go.")
    page.dblclick("#composer .main", delay=150)
    eventually(lambda: model.requests)
    release.set()
    expect(page.locator("#turns .run:not(.working) .markdown")).to_have_text(["Done."])

    release.clear()
    page.click("nav [href='#compare']")
    pick(page, "#comparison", "react")
    page.fill("#comparison textarea", "Go.")
    page.dblclick("#comparison .main", delay=150)
    eventually(lambda: len(model.requests) > 1)
    release.set()
    expect(page.locator("#columns .markdown")).to_have_text(["Done.", "Done."])
    assert len(model.requests) == 3


def test_a_reload_and_the_back_button_return_to_the_same_conversation(api, model, visit):
    model.otherwise = "Noted."
    ask(page := visit(api), "first")
    expect(page.locator("#sidebar [aria-current]")).to_have_text("first")
    page.get_by_text("New conversation").click()
    expect(page.locator(".question")).to_have_count(0)
    ask(page, "second")
    expect(page.locator("#sidebar [aria-current]")).to_have_text("second")
    page.locator("#sidebar").get_by_text("first").click()
    expect(page.locator(".question")).to_have_text("first")
    page.reload()
    expect(page.locator(".question")).to_have_text("first")
    page.click("nav [href='#runs']")
    expect(page.locator("#run-list .entry")).to_have_count(2)
    page.go_back()
    expect(page.locator("#runs-view")).to_be_hidden()
    ask(page, "third")
    expect(page.locator("#turns .totals")).to_have_count(2)
    assert "first" in model.text(2) and "second" not in model.text(2)


def test_a_run_goes_on_through_a_reload_and_through_showing_earlier_turns(api, model, visit, monkeypatch):
    monkeypatch.setattr(chat, "TURNS_SHOWN", 1)
    reply, release = held("Third answer.")
    model.script("One.", "Two.", reply)
    page = visit(api)
    for count, prompt in enumerate(("first", "second"), 1):
        ask(page, prompt)
        expect(page.locator("#turns .ended")).to_have_count(count)
    ask(page, "third")
    eventually(lambda: len(model.requests) == 3)
    page.reload()
    expect(page.locator(".question")).to_have_text(["second", "third"])
    page.get_by_text("Show 1 earlier turn").click()
    expect(page.locator(".question")).to_have_text(["first", "second", "third"])
    release.set()
    expect(page.locator("#turns .markdown").last).to_have_text("Third answer.")


def test_stopped_and_failed_turns_are_there_after_a_reload_but_no_agent_is_shown_them(api, model, visit):
    model.script(
        act(call("write_file", {"path": "a.txt", "content": "a"})), Http("", delay=20), refuse(401, "no"), "Hi."
    )
    ask(page := visit(api), "stopped")
    eventually(lambda: len(model.requests) == 2)
    page.click("#composer .stop")
    expect(page.locator("#sidebar")).to_contain_text("a.txt")
    ask(page, "failed")
    expect(page.locator("#turns .ended")).to_have_count(2)
    page.reload()
    expect(page.locator(".question")).to_have_text(["stopped", "failed"])
    ask(page, "Hello.")
    expect(page.locator("#turns .markdown").last).to_have_text("Hi.")
    assert [words_of(message) for message in model.requests[-1]["messages"][1:]] == ["Hello."]


def test_a_draft_and_an_unsaved_persona_outlast_an_answer_and_a_change_of_language(api, model, visit, configure):
    reply, release = held("Done.")
    model.script(reply)
    ask(page := visit(api), "Go.")
    page.get_by_text("Persona", exact=True).click()
    page.fill("#persona textarea", "Be brief")
    page.fill("#composer textarea", "Next")
    release.set()
    expect(page.locator("#sidebar [aria-current]")).to_have_text("Go.")
    expect(page.locator("#persona textarea")).to_have_value("Be brief")
    page.select_option("#language", "zh-Hans")
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    expect(page.locator("#composer textarea")).to_have_value("Next")
    expect(page.locator("#persona textarea")).to_have_value("Be brief")


def test_send_works_after_a_conversation_failed_to_load(api, model, visit, home):
    model.script("Here.")
    page = visit(api, "#runs")
    page.route("**/page/conversation?*", lambda route: route.abort(), times=1)
    page.click("nav [href='#chat']")
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    page.fill("#composer textarea", "Go.")
    page.click("#composer .main")
    expect(page.locator("#turns .markdown")).to_have_text("Here.")
    assert RunStore(home).paths()
