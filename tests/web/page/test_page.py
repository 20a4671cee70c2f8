"""The page, in headless Chromium."""

import threading

import pytest

from lab.projects.new import new_project
from lab.projects.plugins import load_plugins
from runtime.record.run_store import RunStore, summarise
from tests.support.loopback import Http
from tests.support.model import act, calculate, call, chunks, refuse, words_of
from tests.support.page import HOSTILE, PHONE, ask, expect, file, pick
from tests.support.server import eventually, serving

pytestmark = pytest.mark.slow


def test_a_turn_streams_beside_its_trace_and_is_there_after_a_reload(api, model, visit):
    release = threading.Event()

    def slowly():
        yield chunks({"content": "It is **42**.\n"}, {"content": HOSTILE}, finish=None).body
        release.wait(30)
        yield chunks({"content": " The end."}).body

    model.script(calculate("6*7"), Http(slowly(), content_type="text/event-stream"))
    ask(page := visit(api), HOSTILE, "react")
    expect(page.locator(".working strong")).to_have_text("42")
    expect(page.locator(".working .trace")).to_contain_text('calculator(expression="6*7")')
    assert page.locator(".reply").bounding_box()["x"] < page.locator(".trace").bounding_box()["x"]
    release.set()
    expect(page.locator("#sidebar [aria-current]")).to_have_text(HOSTILE)
    page.reload()
    expect(page.locator(".reply")).to_contain_text(f"{HOSTILE} The end.")
    page.get_by_text("Requests and timeline").click()
    expect(page.locator("#reader")).to_contain_text("Model call 2")
    assert page.locator("img").count() == 0


def test_an_earlier_conversation_is_continued(api, model, visit):
    model.otherwise = "Noted."
    ask(page := visit(api), "first")
    expect(page.locator("#sidebar [aria-current]")).to_be_visible()
    page.get_by_text("New conversation").click()
    expect(page.locator(".question")).to_have_count(0)
    ask(page, "second")
    expect(page.locator("#sidebar [aria-current]")).to_have_text("second")
    page.locator("#sidebar").get_by_text("first").click()
    expect(page.locator(".question")).to_have_text("first")
    ask(page, "third")
    expect(page.locator(".totals")).to_have_count(2)
    assert [words_of(message) for message in model.requests[2]["messages"][1:]] == ["first", "Noted.", "third"]


def test_stopping_and_failing_keep_the_prompt(api, model, visit, home):
    model.script(Http("", delay=20), refuse(401, "no"))
    ask(page := visit(api), "Go.", "direct")
    eventually(lambda: model.requests)
    page.locator("#composer .stop").click()
    assert eventually(lambda: summarise(RunStore(home).paths()[0]).stop_reason) == "interrupted"
    expect(page.locator("#composer textarea")).to_have_value("Go.")
    page.locator("#composer .main").click()
    expect(page.locator(".reply > .bad").last).to_contain_text("LLM_API_KEY")
    expect(page.locator("#composer textarea")).to_have_value("Go.")


def test_a_document_is_added_cited_opened_and_removed(api, model, visit, home):
    model.script(act(call("rag_query", {"query": "deposit"})), "It is 60 [1].")
    page = visit(api)
    page.click("nav [href='#knowledge']")
    page.set_input_files("#add-documents", [file("a.exe", "x"), file("规则.md", f"The deposit is 60. {HOSTILE}")])
    expect(page.locator("#upload-log li")).to_contain_text(["a.exe was not added", "规则.md was added"])
    page.click("nav [href='#chat']")
    ask(page, "Deposit?", "react")
    expect(page.locator(".passage p")).to_be_hidden()
    page.click(".citation")
    expect(page.locator(".passage p")).to_be_visible()
    expect(page.locator(".passage p")).to_contain_text(HOSTILE)
    page.click("nav [href='#knowledge']")
    page.fill("#knowledge-view [name=query]", "deposit")
    page.keyboard.press("Enter")
    expect(page.locator("#reader")).to_contain_text("The deposit is 60.")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#documents")).to_contain_text("is empty")
    assert list(home.glob("uploaded-documents/*/*")) == []


def test_an_upload_is_told_to_the_agent_and_shown_as_text(api, model, visit):
    model.script("Seen.")
    (page := visit(api)).set_input_files("#attach", file("page.html", HOSTILE))
    page.locator("#sidebar").get_by_text("uploads/page.html").click()
    expect(page.locator("#reader pre")).to_have_text(HOSTILE)
    with page.expect_download() as saved:
        page.click("#reader a")
    assert saved.value.suggested_filename == "page.html"
    page.keyboard.press("Escape")
    ask(page, "What is it?")
    expect(page.locator(".reply")).to_contain_text("Seen.")
    assert "uploads/page.html" in model.text(0)


def test_a_comparison_is_side_by_side_and_its_runs_are_listed(api, model, visit):
    model.otherwise = lambda body: "42" if body.get("tools") else "41"
    page = visit(api)
    page.click("nav [href='#compare']")
    pick(page, "#comparison", "react")
    page.fill("#comparison [name=expected]", "42")
    page.fill("#comparison textarea", "6*7?")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict td:nth-child(3)")).to_have_text(["wrong: 41", "right: 42"])
    expect(page.locator("#columns .markdown")).to_have_text(["41", "42"])
    expect(page.locator("#columns .badge")).to_have_text(["✗ wrong", "✓ right"])
    expect(page.locator("#compared .expected b")).to_have_text("42")
    assert page.locator("#run1").bounding_box()["y"] == page.locator("#run2").bounding_box()["y"]
    with page.expect_download() as saved:
        page.get_by_text("Save as a page").click()
    assert saved.value.path().read_text(encoding="utf-8").count("<section") == 2
    page.click("nav [href='#runs']")
    page.locator("#run-list").get_by_text("Delete").first.click()
    expect(page.locator("#run-list .entry")).to_have_count(1)


def test_the_agents_of_projects_can_be_asked_and_compared(api, model, visit, tmp_path):
    for student in ("ann", "bo"):
        new_project(tmp_path / student)
    load_plugins([tmp_path / "ann", tmp_path / "bo"])
    model.otherwise = lambda body: {"word": "bee", "letter": "e"} if "response_format" in body else "Two."
    page = visit(api)
    ask(page, "How many?", "bo/mine")
    expect(page.locator("#turns .markdown")).to_have_text("Two.")
    page.click("nav [href='#compare']")
    page.fill("#comparison textarea", "How many?")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict td:first-child")).to_have_text(["direct", "ann/mine", "bo/mine"])


def test_memories_belong_to_the_chosen_session(api, visit):
    page = visit(api)
    page.click("nav [href='#memory']")
    page.fill("#memory-view [name=text]", HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("#memories .entry")).to_contain_text(HOSTILE)
    for session, count in (("工作", 0), ("", 1)):
        page.fill("#session", session)
        page.keyboard.press("Tab")
        expect(page.locator("#memories .entry")).to_have_count(count)
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("#memories .entry")).to_have_count(0)


def test_on_a_phone_in_chinese_behind_a_token(model, configure, visit):
    configure(PLAYGROUND_API_TOKEN="a-token-0123456789", PLAYGROUND_LANG=None)
    model.script(calculate("6*7"), "四十二 " + "x" * 300)
    with serving() as api:
        page = visit(api, locale="zh-TW", viewport=PHONE)
        page.fill("#sign-in input", "wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#sign-in .bad")).to_be_visible()
        page.fill("#sign-in input", "a-token-0123456789")
        page.keyboard.press("Enter")
        ask(page, "六乘七")
        expect(page.locator(".run:not(.working) .trace")).to_contain_text("觀察")
        assert page.evaluate("[document.body, turns].every((part) => part.scrollWidth <= 360)")
        page.select_option("#language", "zh-Hans")
        expect(page.locator(".trace")).to_contain_text("观察")


def test_an_example_runs_at_a_click_and_its_answer_can_be_copied_and_asked_for_again(api, model, visit):
    model.script("So:\n```python\nprint(1)\n```", "Again.")
    page = visit(api, permissions=["clipboard-read"])
    page.click("#welcome [data-agent=react]")
    expect(page.locator("#turns .ended .code-block .nb")).to_have_text("print")
    expect(page.locator("#turns .trace")).to_have_count(0)
    page.click("#turns .copy")
    assert page.evaluate("navigator.clipboard.readText()") == "print(1)\n"
    page.get_by_text("Ask again").click()
    expect(page.locator("#turns .markdown").last).to_have_text("Again.")
    assert model.text(0) == model.text(1)
