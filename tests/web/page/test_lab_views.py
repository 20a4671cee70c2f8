"""Fork, step, Evaluate, Learn and the pictures of the paradigms."""

import pytest

from tests.support.loopback import Http
from tests.support.model import calculate
from tests.support.page import HOSTILE, ask, expect, file
from tests.support.server import eventually

pytestmark = pytest.mark.slow


def test_a_run_is_forked_with_changed_messages_and_results_and_shown_beside_its_original(api, model, visit):
    model.script(calculate("6*7"), "It is 42.", "It is 41.")
    ask(page := visit(api), "6*7?", "react")
    page.get_by_text("Requests and timeline").click()
    page.locator("#reader summary", has_text="Model call 2").click()
    page.locator("#reader a[href*='at=2']").click()
    page.fill("[name=message-0]", "Be terse.")
    page.fill("#forking [name^=result]", "41")
    page.reload()
    page.click("#forking .main")
    expect(page.locator("#run-list .side-by-side")).to_contain_text("It is 41.")
    expect(page.locator("#run-list .side-by-side")).to_contain_text("It is 42.")
    sent = model.requests[-1]["messages"]
    assert (sent[0]["content"], sent[-1]["content"], len(model.requests)) == ("Be terse.", "41", 3)


def test_a_paused_run_goes_on_call_by_call(api, model, visit):
    model.script(calculate("6*7"))
    (page := visit(api, "#runs")).click("#stepping summary")
    page.fill("#stepping textarea", "6*7?")
    page.click("#stepping .main")
    expect(page.locator(".pause h3")).to_have_text("Next: a model call")
    assert not model.requests
    page.click(".pause .main")
    page.fill(".pause [name=arguments]", "[not an object")
    page.click(".pause .main")
    expect(page.locator("#problem")).to_be_visible()
    page.fill(".pause [name=arguments]", '{"expression": "6*8"}')
    page.click(".pause .main")
    expect(page.locator(".pause [name=message-3]")).to_have_value("48")
    page.reload()
    page.click(".pause summary")
    page.fill(".pause [name=reply]", "My own answer.")
    page.get_by_text("Use mine").click()
    expect(page.locator("#run-list .report")).to_contain_text("My own answer.")
    assert len(model.requests) == 1


def test_an_evaluation_is_stopped_resumed_and_opened_again_by_its_address(api, model, visit):
    model.script("Final answer: 1", Http("", delay=20))
    model.otherwise = "Final answer: 2"
    page = visit(api, "#evaluate")
    page.set_input_files("#add-tasks", file("bad.csv", "a,b\n1,2\n"))
    expect(page.locator("#problem")).to_contain_text("bad.csv")
    page.set_input_files("#add-tasks", file("mine.csv", f"question,answer\nOne? {HOSTILE},1\nTwo?,2\n"))
    expect(page.locator("#design [name=tasks]")).to_have_value("mine.csv")
    page.click("#design .main")
    expect(page.locator("#evaluated")).to_contain_text("1 of 4 runs are done")
    eventually(lambda: len(model.requests) == 2)
    page.click("#evaluated .stop")
    page.get_by_text("Resume").click()
    expect(page.locator("#evaluated svg")).to_be_visible()
    assert len(model.requests) == 5
    page.reload()
    page.locator("#evaluated a[href^='#runs?ids=']").first.click()
    expect(page.locator("#run-list .report")).to_contain_text(HOSTILE)


def test_a_changed_prompt_is_evaluated_beside_the_usual_one(api, model, visit):
    model.otherwise = "Final answer: 2"
    (page := visit(api, "#evaluate")).uncheck("#design [value=react]")
    page.fill("#design [name=limit]", "1")
    page.click("#design summary")
    page.select_option("[name=prompt_name]", "direct")
    expect(page.locator("[name=prompt_text]")).not_to_have_value("")
    page.fill("[name=prompt_text]", "Guess.")
    page.click("#design .main")
    expect(page.locator("#evaluated table").first).to_contain_text("changed")
    assert sorted(model.text(index).startswith("Guess.") for index in (0, 1)) == [False, True]


def test_a_prediction_is_judged_and_counts_as_progress(api, visit, cli):
    (page := visit(api, "#learn")).get_by_text("3.").first.click()
    lesson = page.locator("[data-lesson=react]")
    expect(lesson.get_by_text("could only write it")).to_be_hidden()
    with page.expect_response("**/page/learn/seen?*"):
        lesson.get_by_label("One", exact=True).check()
    expect(lesson.get_by_text("Your prediction was wrong: One")).to_be_visible()
    expect(lesson.get_by_text("could only write it")).to_be_visible()
    page.click("nav [href='#learn']")
    expect(page.locator("[data-part=react] b")).to_have_text("✓")
    assert '"name": "react", "kind": "lesson"' in cli("learn", "--json").stdout


@pytest.mark.parametrize(
    ("lesson", "part", "text"),
    [
        ("plan", ".checklist", "total number of seats"),
        ("blind-spot", ".picture ins", "14,141,211"),
        ("luck", ".tally", "23596"),
        ("tree", ".tree", "10 + 14"),
    ],
)
def test_a_paradigm_has_its_picture(api, visit, lesson, part, text):
    expect(visit(api, f"#runs?ids=lesson-{lesson}").locator(part).filter(has_text=text).first).to_be_visible()


def test_runs_are_searched_and_filtered_and_a_turn_is_listed_once(api, model, visit):
    model.script("Apples.", "Pears.")
    ask(page := visit(api), "I live in Oslo.", "chat")
    expect(page.locator("#turns .ended")).to_have_count(1)
    ask(page, "second", "direct")
    expect(page.locator("#turns .ended")).to_have_count(2)
    eventually(lambda: model.extractions)
    page.click("nav [href='#runs']")
    expect(page.locator("#run-list .entry")).to_have_count(2)
    expect(page.locator("#run-list .entry").last).to_contain_text("Read for memories")
    page.fill("#run-list [name=query]", "pears")
    page.keyboard.press("Enter")
    expect(page.locator("#run-list .entry > div > a")).to_have_text(["second"])
    page.select_option("#run-list [name=agent]", "chat")
    page.click("#run-list form button")
    expect(page.locator("#run-list")).to_contain_text("No run matches.")
