"""The page with a keyboard, a screen reader, a phone and another language."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.model import calculate, refuse
from tests.support.page import PHONE, ask, expect, file, pick

Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe
pytestmark = pytest.mark.slow

# A link or a citation inside a sentence is as high as its line.
TOO_SMALL = """() => [...document.querySelectorAll("button, select, summary, input, a, .card")]
  .map((part) => (part.matches("[type=checkbox], [type=radio], [type=file]") ? part.closest("label") : part))
  .filter((part) => part.checkVisibility() && !part.matches("#skip, .citation"))
  .filter((part) => getComputedStyle(part).display !== "inline" || part.parentNode.childNodes.length === 1)
  .filter((part) => Math.min(part.offsetWidth, part.offsetHeight) < 44)
  .map((part) => part.outerHTML.slice(0, 100))"""


def compare(page):
    page.click("nav [href='#compare']")
    pick(page, "#comparison", "react")
    page.fill("#comparison textarea", "6*7?")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_be_visible()


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE, "color_scheme": "dark"}], ids=["desktop", "phone"])
def test_axe_finds_no_fault_in_any_view_and_none_is_wider_than_the_screen(api, model, visit, options):
    model.script(calculate("6*7"))
    model.otherwise = "It is $6 \\times 7 = 42$."
    page, faults = visit(api, **options), []

    def check(ready):
        expect(page.locator(ready).first).to_be_visible()
        found = Axe().run(page, options={"preload": False}).response["violations"]
        faults.extend((ready, fault["id"], fault["nodes"][0]["html"][:150]) for fault in found)
        assert page.evaluate("document.body.scrollWidth <= innerWidth"), ready
        faults.extend((ready, "small", html) for html in (page.evaluate(TOO_SMALL) if options else ()))

    check("#welcome")
    page.click("#composer .picker summary")
    check("#composer .card")
    page.keyboard.press("Escape")
    ask(page, "6*7?", "react")
    check("#turns .ended math")
    compare(page)
    check("#verdict")
    page.click("nav [href='#evaluate']")
    page.fill("#design [name=limit]", "2")
    page.click("#design .main")
    check("#evaluated svg")
    page.click("nav [href='#knowledge']")
    page.set_input_files("#add-documents", file("a.md", "One."))
    check("#documents .entry")
    page.click("nav [href='#memory']")
    page.fill("#memory-view [name=text]", "I like tea")
    page.keyboard.press("Enter")
    check("#memories .entry")
    for address, ready in {
        "runs": "#run-list .entry",
        "runs?ids=lesson-tree,lesson-luck": "#run-list .report",
        "fork?run=lesson-protocol&at=2": "#forking form",
        "learn": "#course .card",
        "learn?unit=unit-3": "#course [data-lesson=react]",
    }.items():
        page.evaluate("(address) => (location.hash = address)", address)
        check(ready)
    assert faults == []


def test_the_task_box_is_near_keeps_the_focus_and_the_answer_is_announced(api, model, visit):
    model.script("Done.")
    page = visit(api)
    expect(page.locator("#composer textarea")).to_be_focused()
    page.focus("#skip")
    page.keyboard.press("Enter")
    page.keyboard.type("Go.")
    page.click("#composer .main")
    expect(page.locator("#announcement[role=status]")).to_contain_text("Done.")
    expect(page.locator("#composer textarea")).to_be_focused()


def test_an_agent_that_forgets_says_so(api, model, visit):
    model.otherwise = "Done."
    ask(page := visit(api), "Go.", "react")
    expect(page.locator(".totals")).to_be_visible()
    expect(page.locator("#forgets")).to_be_hidden()
    page.fill("#composer textarea", "And then?")
    expect(page.locator("#forgets")).to_be_visible()
    pick(page, "#composer", "chat")
    expect(page.locator("#forgets")).to_be_hidden()


def test_on_a_phone_every_figure_of_a_comparison_is_on_the_screen(api, model, visit):
    model.otherwise = "42"
    compare(page := visit(api, viewport=PHONE))
    boxes = [cell.bounding_box() for cell in page.locator("#verdict td").all()]
    assert max(box["x"] + box["width"] for box in boxes if box) <= PHONE["width"]


def test_words_times_errors_and_file_names_suit_the_reader(api, model, visit, configure):
    model.script("好。", refuse(404, "The model `x` does not exist"))
    page = visit(api, timezone_id="Pacific/Kiritimati")
    page.select_option("#language", "zh-Hans")
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    ask(page, "你好", "direct")
    expect(page.locator("#turns .ended")).to_have_count(1)
    ask(page, "再来", "direct")
    expect(page.locator(".reply > .bad")).to_be_visible()
    expect(page.locator("#turns")).not_to_contain_text("`playground")
    page.click("nav [href='#runs']")
    expect(first := page.locator("#run-list .entry").last).to_contain_text("已回答")
    moment = datetime.fromisoformat(first.locator("time").get_attribute("datetime"))
    expect(first).to_contain_text(f"{moment.astimezone(ZoneInfo('Pacific/Kiritimati')):%Y-%m-%d %H:%M}")
    first.locator("a").click()
    with page.expect_download() as saved:
        page.locator("#run-list [data-download]").click()
    assert re.fullmatch(r"run-[0-9a-f]{10}\.html", saved.value.suggested_filename)
