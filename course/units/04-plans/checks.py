import json
from typing import Any

from course.checking import Model, expect, expect_in, recorded

_PLAN = json.dumps({"steps": ["Count the seats.", "Price them.", "Add the tax."]})


def _run(code: Any) -> tuple[Model, object]:
    model = Model(_PLAN, "1008 seats.", "45360 dollars.", "49896 with tax.", "It is 49896.")
    return model, code.plan_and_solve(model, "What does a full house bring in?")


def reads_a_real_plan(code: Any) -> None:
    reply = next(reply for reply in recorded("plan") if reply.startswith("{") and "steps" in reply)
    expect("read_plan(...)", code.read_plan(reply), json.loads(reply)["steps"])


def reads_an_untidy_plan(code: Any) -> None:
    reply = 'Here is the plan:\n```json\n{"steps": ["One.", "Two."]}\n```\nGood luck!'
    expect(f"read_plan({reply!r})", code.read_plan(reply), ["One.", "Two."])
    expect("read_plan('It is {...}.')", code.read_plan('It is {"steps": ["One."]}.'), ["One."])
    for reply in ("The answer is 7.", '{"steps": ["One.", }', '{"plan": "Just do it."}', '{"steps": "Just do it."}'):
        expect(f"read_plan({reply!r})", code.read_plan(reply), [])


def limits_the_plan(code: Any) -> None:
    steps = [f"Step {number}." for number in range(50)]
    expect("read_plan(...)", code.read_plan(json.dumps({"steps": steps})), steps[: code.MAX_STEPS])


def asks_for_a_plan(code: Any) -> None:
    model, _ = _run(code)
    expect_in("requests[0]", model.text(0), [code.PLANNER, "What does a full house bring in?"])


def does_each_step(code: Any) -> None:
    model, answer = _run(code)
    expect("plan_and_solve(...)", answer, "It is 49896.")
    for number, step in enumerate(json.loads(_PLAN)["steps"], 1):
        expect_in(f"requests[{number}]", model.text(number), [step, "What does a full house bring in?"])


def passes_results_on(code: Any) -> None:
    model, _ = _run(code)
    expect_in("requests[3]", model.text(3), ["1008 seats.", "45360 dollars."])
    expect_in("requests[4]", model.text(4), ["1008 seats.", "49896 with tax.", "What does a full house bring in?"])


def works_without_a_plan(code: Any) -> None:
    expect("plan_and_solve(...)", code.plan_and_solve(Model("I cannot plan.", "Seven."), "3 + 4?"), "Seven.")
