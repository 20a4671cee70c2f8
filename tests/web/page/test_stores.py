"""The Knowledge and Memory views."""

import threading

import pytest

from rag import uploads
from rag.rag_store import get_rag_store
from tests.support.page import ask, expect, file

pytestmark = pytest.mark.slow


def choose(page, field, name):
    page.fill(field, name)
    page.keyboard.press("Tab")


def test_uploads_go_where_they_were_sent_while_the_reader_moves_on(api, visit, monkeypatch):
    release, add = threading.Event(), uploads.add
    monkeypatch.setattr(uploads, "add", lambda *arguments: (release.wait(30), add(*arguments))[1])
    page = visit(api, "#knowledge")
    page.set_input_files("#add-documents", [file(f"{name}.md", f"About {name}.") for name in "abcd"])
    choose(page, "#kb", "other")
    choose(page, "#kb", "")
    choose(page, "#kb", "other")
    release.set()
    expect(page.locator("#upload-log li").last).to_contain_text("d.md was added")
    assert [len(get_rag_store().documents(kb)) for kb in ("default", "other")] == [4, 0]

    release.clear()
    page.set_input_files("#add-documents", file("e.md", "About e."))
    page.click("nav [href='#runs']")
    page.click("nav [href='#knowledge']")
    expect(page.locator("#documents")).to_contain_text("is empty")
    release.set()
    expect(page.locator("#documents")).to_contain_text("e.md")


def test_each_upload_says_what_became_of_it_and_no_sample_comes_by_itself(api, visit):
    page = visit(api, "#knowledge")
    page.set_input_files("#add-documents", [file("a.md", "One."), file("b.exe", "x"), file("c.md", "Three.")])
    page.set_input_files("#add-documents", [file("d.md", "Four.")])
    expect(page.locator("#documents .entry")).to_have_count(3)
    page.set_input_files("#add-documents", [file("a.md", "Two."), file("c.md", "Three.")])
    said = ["a.md was added", "b.exe was not added", "c.md was added", "d.md was", "a.md replaced", "is unchanged"]
    expect(page.locator("#upload-log li")).to_contain_text(said)
    page.get_by_text("Read changed files again").click()
    expect(page.locator("#documents .notice")).to_contain_text("3 unchanged")
    expect(page.locator("#documents .entry")).to_have_count(3)


def test_a_result_has_a_plain_title_and_nonsense_matches_nothing(api, visit, home):
    page = visit(api, "#knowledge")
    page.set_input_files("#add-documents", file("a.html", '<h1><a href="http://h/x">Rules</a></h1><p>Deposit: 60.</p>'))
    expect(page.locator("#documents .entry")).to_have_count(1)
    page.fill("#knowledge-view [name=query]", "deposit")
    page.keyboard.press("Enter")
    expect(page.locator("#reader h2")).to_have_text("a.html, Rules")
    page.keyboard.press("Escape")
    page.fill("#knowledge-view [name=query]", "zxqv")
    page.keyboard.press("Enter")
    expect(page.locator("#reader")).to_contain_text("Nothing really matches.")
    expect(page.locator("#reader h2")).to_be_hidden()


def test_chat_shows_what_it_remembered_and_a_memory_is_corrected_by_hand(api, model, visit):
    model.otherwise = "Noted."
    proposal = {"evidence": 1, "subject": "user", "attribute": "city", "value": "Oslo", "source_type": "snapshot"}
    model.proposes = lambda body: [proposal, proposal | {"attribute": "pet", "value": "a cat"}]
    page = visit(api, "#memory")
    expect(page.locator("#memories")).to_contain_text("No memories yet")
    ask(talk := visit(api), "My city is Oslo.", "chat")
    expect(talk.locator(".remembered p")).to_contain_text(["Oslo", "a cat"])
    expect(page.locator("#memories .entry")).to_contain_text("Oslo")  # with no reload

    page.fill("#memory-view [name=text] >> nth=0", "My city is Bergen")
    page.keyboard.press("Enter")
    expect(page.locator("#memories .entry > div > p").first).to_contain_text("Bergen")
    expect(page.locator("#memories .entry")).to_have_count(1)
    page.get_by_text("Edit").click()
    page.fill("#memories textarea", "city: Tromsø")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#memories .entry > div > p").first).to_contain_text("Tromsø")
    expect(page.locator("#memories .entry")).to_have_count(1)
    page.fill("#memory-view [name=query]", "zxqv")
    page.keyboard.press("Enter")
    expect(page.locator("#memories")).to_contain_text("Nothing really matches.")
