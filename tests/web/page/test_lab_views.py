"""Fork, step, Evaluate, Learn and the pictures of the paradigms."""

import pytest

from runtime.record.run_store import RunStore
from tests.support.loopback import Http
from tests.support.model import act, calculate, call
from tests.support.page import HOSTILE, PHONE, ask, expect, file, held, pick
from tests.support.server import eventually, serving
from web.app import create_app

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
    expect(page.locator("#run-list .compared a")).to_have_text(["The original", "The fork"])
    sent = model.requests[-1]["messages"]
    assert (sent[0]["content"], sent[-1]["content"], len(model.requests)) == ("Be terse.", "41", 3)


def test_a_paused_run_goes_on_call_by_call(api, model, visit):
    model.script(calculate("6*7"))
    (page := visit(api, "#runs")).click("#stepping > summary")
    page.fill("#stepping textarea", "6*7?")
    page.click("#stepping .main")
    expect(page.locator(".pause h3")).to_have_text("Next: a model call")
    expect(page.locator(".waiting")).to_be_hidden()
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
    page.click(".pause .main")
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


def test_a_stopped_evaluation_stays_listed_and_starting_it_again_keeps_its_runs(api, model, visit):
    model.script("Final answer: 1", Http("", delay=20))
    model.otherwise = "Final answer: 2"
    pick(page := visit(api, "#evaluate"), "#design")
    page.fill("#design [name=limit]", "2")
    page.check("[name=fresh]")
    page.click("#design .main")
    eventually(lambda: len(model.requests) == 2)
    page.click("#evaluated .stop")
    expect(page.locator("#evaluated .again")).to_be_visible()
    page.click("nav [href='#evaluate']")
    expect(page.locator("#evaluated .entry")).to_contain_text("stopped")
    page.click("#design .main")
    expect(page.locator("#evaluated svg")).to_be_visible()
    assert len(model.requests) == 3
    page.click("nav [href='#evaluate']")
    expect(page.locator("#evaluated .entry")).to_have_count(1)


def test_a_stopped_evaluation_outlasts_the_server(model, encoders, visit):
    model.script("Final answer: 1", Http("", delay=20), Http("", delay=20))
    model.otherwise = "Final answer: 2"
    with serving(create_app()) as first:
        for limit in (2, 3):
            first.post("/page/evaluate?session=default", json={"tasks": "starter-en", "limit": limit})
            eventually(lambda limit=limit: len(model.requests) == limit)
    with serving(create_app()) as second:
        page = visit(second, "#evaluate")
        expect(page.locator("#evaluated .badge")).to_have_text(["stopped"] * 2)
        page.get_by_text("Resume").first.click()
        expect(page.locator("#evaluated svg")).to_be_visible()
        assert sum(request["messages"] == model.requests[0]["messages"] for request in model.requests) == 1
        page.click("nav [href='#evaluate']")
        page.locator("#evaluated .entry", has_text="stopped").get_by_text("Delete").click()
        expect(page.locator("#evaluated .entry")).to_have_count(1)


def test_votes_are_drawn_as_they_come_in(api, model, visit):
    last, release = held("Final answer: 4")
    model.script("Final answer: 4", "Final answer: 5", "Final answer: $4", last)
    model.otherwise = "Final answer: 4"
    ask(page := visit(api), "2 + 2?", "vote")
    expect(page.locator("#turns .tally li > b")).to_have_text(["2", "1"])
    expect(page.locator("#turns .samples .now")).to_have_count(1)
    release.set()
    expect(page.locator("#turns .ended .tally li > b")).to_have_text(["4", "1"])


def test_a_program_in_the_trace_has_colours_and_can_be_copied(api, model, visit):
    program = f"text = {HOSTILE!r}\nprint(len(text))"
    model.script(f"```python\n{program}\n```", "Answer: 28")
    ask(page := visit(api, permissions=["clipboard-read"]), "How long?", "code")
    expect(page.locator(".ended .trace .nb")).to_have_text(["print", "len"])
    expect(page.locator(".loop code")).to_have_text(f'python("text = {HOSTILE!r} …")')
    page.click(".trace .copy")
    assert page.evaluate("navigator.clipboard.readText()").strip() == program


def test_on_a_phone_the_trace_of_a_run_that_goes_on_is_folded(api, model, visit):
    last, release = held("Final answer: 4")
    model.script(*["Let me see.\n" * 30 + "Final answer: 4"] * 3, last)
    ask(page := visit(api, viewport=PHONE), "2 + 2?", "vote")
    expect(page.locator(".working .tally li > b")).to_have_text(["3"])
    expect(page.locator(".working .trace .line").first).to_be_hidden()
    release.set()


def test_an_upload_while_the_view_still_loads_is_not_drawn_over(api, visit):
    page, waiting = visit(api), []
    page.route("**/evaluate/prompts*", lambda route: waiting.append(route))
    page.click("nav [href='#evaluate']")
    page.set_input_files("#add-tasks", file("mine.csv", "question,answer\nQ?,1\n"))
    expect(page.locator("#task-files")).to_contain_text("was added")
    with page.expect_response("**/evaluate/tasks*"):
        waiting[0].continue_()
    expect(page.locator("#prompts summary").first).to_be_attached()
    expect(page.locator("#task-files")).to_contain_text("was added")


def test_a_changed_prompt_is_tested_against_its_original_and_shown(api, model, visit):
    model.otherwise = lambda body: "Final answer: 1" if body.get("tools") else "Final answer: 0"
    page = visit(api, "#evaluate")
    page.set_input_files("#add-tasks", file("mine.csv", "question,answer\n" + "".join(f"Q{n}?,1\n" for n in range(8))))
    expect(page.locator("#design [name=tasks]")).to_have_value("mine.csv")
    page.click("#changing > summary")
    expect(page.locator("#prompts summary")).to_have_text(["direct", "react", "last_answer"])
    page.locator("#prompts summary", has_text="react").click()
    page.fill("[name=prompt-react]", "Guess.")
    pick(page, "#design", "react", "code")
    expect(page.locator("#prompts")).to_contain_text("coder")
    page.click("#design [value=code]")
    expect(page.locator("#prompts")).not_to_contain_text("coder")
    expect(page.locator("[name=prompt-react]")).to_have_value("Guess.")
    page.click("#design .main")
    expect(page.locator("#evaluated tr", has_text="react+changed").first).to_contain_text("react: +0% tie")
    expect(page.locator("#evaluated ins").first).to_contain_text("Guess")


def test_a_paused_fork_shows_its_edit_and_takes_a_later_one_and_its_form_is_then_clean(api, model, visit):
    model.otherwise = "Done."
    page = visit(api, address := "#fork?run=lesson-protocol&at=2")
    page.fill("[name=message-0]", "First edit.")
    page.fill("#forking [name^=result]", "77")
    expect(page.locator("#forking .undo:visible")).to_have_count(2)
    page.check("[name=paused]")
    page.click("#forking .main")
    expect(page.locator(".pause [name=message-0]")).to_have_value("First edit.")
    page.fill(".pause [name=message-0]", "Second edit.")
    page.fill(".pause [name=message-3]", "78")
    page.click(".pause .main")
    expect(page.locator("#run-list .side")).to_have_text(["The original", "The fork"])
    assert [model.requests[0]["messages"][index]["content"] for index in (0, 3)] == ["Second edit.", "78"]
    page.locator("#run2 summary", has_text="Model call 2").click()
    page.click("#run2 a[href*='at=2']")
    expect(page.locator("#forking textarea").last).to_have_value("78")
    page.evaluate("(address) => (location.hash = address)", address)
    expect(page.locator("#forking [name^=result]")).to_have_value("14224601")


def test_a_paused_run_is_listed_once_and_its_file_can_be_opened(api, model, visit, home):
    model.script(act(call("write_file", {"path": "a.txt", "content": "Kept."})), "Written.")
    (page := visit(api, "#runs")).click("#stepping > summary")
    page.fill("#stepping textarea", "Write.")
    pick(page, "#stepping", "workspace")
    page.click("#stepping .main")
    expect(page.locator(".pause")).to_be_visible()
    (going,) = RunStore(home).by_id()
    assert "still going" in api.post(f"/page/runs/delete?session=default&run={going}").text
    page.click("nav [href='#runs']")
    expect(page.locator("#run-list .entry")).to_have_count(1)
    page.click("#run-list .entry a")
    page.get_by_text("Stop pausing").click()
    page.click("#run-list .report [data-file]")
    expect(page.locator("#reader")).to_contain_text("Kept.")


@pytest.mark.parametrize(
    ("lesson", "part", "text"),
    [
        ("plan", ".checklist", "total number of seats"),
        ("reflection", ".picture ins", "Sunday"),
        ("luck", ".tally", "23596"),
        ("tree", ".tree", "10 + 14"),
        ("react", ".loop", "desk lamp"),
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
