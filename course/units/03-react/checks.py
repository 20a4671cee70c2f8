from typing import Any

from course.checking import Model, expect, expect_in, recorded


def _real_run(code: Any) -> tuple[Model, list[str], object]:
    model = Model(*(replies := recorded("react")))
    tools = {"best_seller": lambda: "desk lamp", "price_of": lambda item: "347 yuan"}
    return model, replies, code.react(model, tools, "The task.")


def answers(code: Any) -> None:
    model = Model("Answer: Paris.")
    expect_in("react(...)", code.react(model, {}, "The capital of France?"), ["Paris."])
    expect_in("messages", model.text(0), [code.SYSTEM, "The capital of France?"])


def loops(code: Any) -> None:
    _, replies, answer = _real_run(code)
    expect_in("react(...)", answer, [replies[-1].strip()[-12:]])


def observes(code: Any) -> None:
    model, _, _ = _real_run(code)
    expect("messages[-1]['role']", model.requests[1][-1]["role"], "user")
    expect_in("messages[-1]['content']", model.requests[1][-1]["content"], ["desk lamp"])


def keeps_the_steps(code: Any) -> None:
    model, replies, _ = _real_run(code)
    own = [message["content"].strip() for message in model.requests[-1] if message["role"] == "assistant"]
    expect("assistant messages", own, [reply.strip() for reply in replies[:-1]])
    expect_in("messages", model.text(-1), ["The task."])


def runs_each_call_once(code: Any) -> None:
    paid: list[int] = []

    def pay(amount: int) -> str:
        paid.append(amount)
        return "" if amount == 5 else "Done."

    model = Model('Action: pay {"amount": 5}', 'Action: pay {"amount": 7}', "Answer: Paid.")
    expect_in("react(...)", code.react(model, {"pay": pay}, "Pay 5, and then 7."), ["Paid."])
    expect("paid", paid, [5, 7])


def has_a_limit(code: Any) -> None:
    model = Model(*(f'Action: count {{"number": {number}}}' for number in range(9)))
    expect("react(..., max_steps=3)", code.react(model, {"count": lambda number: number}, "Count.", 3), None)
    expect("len(requests)", len(model.requests), 3)


def stops_a_circle(code: Any) -> None:
    call = next(reply for reply in recorded("loop") if "Action:" in reply)
    model = Model(*(call.replace("Thought:", "Thought:" + " Hm." * turn) for turn in range(2)))
    expect("react(...)", code.react(model, {"parcel_status": lambda number: "Not known yet."}, "Where?", 20), None)
    model = Model(*(f'Action: zero {{"number": {number}}}' for number in (1, 2)), "Answer: Both are 0.")
    expect_in("react(...)", code.react(model, {"zero": lambda number: 0}, "Try 1 and 2."), ["Both are 0."])
    model = Model(*(f'Action: zero {{"number": {number}}}' for number in (1, 2, 1)))
    expect("react(zero(1), zero(2), zero(1))", code.react(model, {"zero": lambda number: 0}, "Try."), None)
    model, rolls = Model("Action: roll {}", "Action: roll {}", "Answer: 3 and 5."), iter("35")
    expect_in("react(roll() = 3, roll() = 5)", code.react(model, {"roll": lambda: next(rolls)}, "Roll."), ["3 and 5."])
