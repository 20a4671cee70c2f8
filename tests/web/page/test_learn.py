"""The course in a browser."""

import tomllib
import zipfile

import pytest

from tests.support import ROOT
from tests.support.page import HOSTILE, expect

pytestmark = pytest.mark.slow


def test_a_lesson_plays_step_by_step_and_keeps_its_place(api, visit):
    (page := visit(api, "#learn")).get_by_text("The ReAct loop").click()
    lesson = page.locator("[data-lesson=react]")
    lesson.get_by_label("One", exact=True).check()
    expect(lesson.locator(".step:visible")).to_have_count(1)
    lesson.get_by_text("Next step").click()
    page.reload()
    expect(lesson.locator(".step:visible")).to_have_count(2)
    expect(lesson.get_by_text("could only write it")).to_be_hidden()
    lesson.locator("[name=step]").press("End")
    expect(lesson.get_by_text("Your prediction was wrong: One")).to_be_visible()
    expect(page.locator("#course-bar progress")).to_have_attribute("value", "1")
    page.click("nav [href='#learn']")
    expect(page.locator("[data-part=react] b")).to_have_text("✓")


def test_an_exercise_is_typed_kept_checked_and_finished(api, visit):
    editor = (page := visit(api, "#learn?unit=unit-5")).locator("#exercise textarea")
    editor.press("Control+End")
    page.keyboard.type(f"def review_length(draft, limit=40):\nprint({HOSTILE!r})\n")
    page.keyboard.press("Backspace")
    page.keyboard.type("x = 1")
    page.reload()
    assert editor.input_value().endswith(f":\n    print({HOSTILE!r})\nx = 1")
    page.click("#exercise .main")
    expect(page.locator("#checked [open]")).to_contain_text("Hint: A draft of exactly")
    expect(page.locator("#checked [open] pre")).to_contain_text(HOSTILE)
    solution = tomllib.loads((ROOT / "tests/course/answers/reviewer.toml").read_text("utf-8"))["solution"]
    editor.fill(solution)
    editor.press("Control+Enter")
    expect(page.locator("#checked")).to_contain_text("The exercise is done.")
    page.click(".onward a")
    expect(page.locator("#course h1")).to_have_text("Retrieval")
    expect(page.locator("#course-bar progress")).to_have_attribute("value", "2")
    assert visit(api, "#learn?unit=unit-5").locator("#exercise textarea").input_value() == solution


def test_the_names_in_a_check_are_shown_as_code(api, visit):
    (page := visit(api, "#learn?unit=unit-13")).click("#exercise .main")
    expect(page.locator("#checked summary code").first).to_have_text("size")
    expect(page.locator("#checked summary").first).not_to_contain_text("`")


def test_a_readings_program_is_changed_and_run_and_its_source_opened(api, visit):
    program = (page := visit(api, "#learn?unit=unit-3")).locator(".to-try")
    program.locator("textarea").fill("print(6 * 7)\nimport numpy")
    program.locator(".main").click()
    expect(page.locator("#tried pre")).to_have_text("42")
    expect(page.locator("#tried .bad")).to_contain_text("only Python's standard library")
    page.click("article a[href='#source-1']")
    expect(page.locator("#source-1 pre")).to_be_in_viewport()


def test_the_project_says_that_it_cannot_run_here_and_is_saved_as_a_folder(api, visit):
    expect((page := visit(api, "#learn?unit=final")).locator("#course")).to_contain_text("the sandbox does not have")
    page.fill("#exercise textarea", "# mine")
    with page.expect_download() as saved:
        page.get_by_text("Save the folder").click()
    assert zipfile.ZipFile(saved.value.path()).read("exercise.py") == b"# mine"
    page.click(".onward a")
    expect(page.locator("#course table")).to_contain_text("pydantic-ai")
