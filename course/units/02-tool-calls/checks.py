import re
from typing import Any

from course.checking import expect, expect_in, expect_that, recorded


def counts_days(code: Any) -> None:
    for start, end, days in (("2030-01-01", "2030-03-01", 59), ("2031-12-31", "2032-03-01", 61)):
        expect(f"days_between({start!r}, {end!r})", code.days_between(start, end), days)


def describes_itself(code: Any) -> None:
    text = code.days_between.__doc__ or ""
    shows_the_form = re.search(r"yyyy|\bISO|\d{4}-\d\d?-\d|year\W+month\W+(and )?day|年\W*月\W*日", text, re.IGNORECASE)
    expect_that("days_between.__doc__", text, shows_the_form, "'...YYYY-MM-DD...'")


def runs_a_real_call(code: Any) -> None:
    asked: list[str] = []

    def calculator(expression: str) -> int:
        asked.append(expression)
        return 14224601

    expect("run_action(...)", code.run_action(recorded("protocol")[0], {"calculator": calculator}), "14224601")
    expect_in("expression", "".join(asked), ["4817", "2953"])
    nested = 'Thought: Go.\nAction: echo {"value": {"a": "b c"}}\nObservation: a guess'
    expect(f"run_action({nested!r})", code.run_action(nested, {"echo": lambda value: value["a"]}), "b c")
    swapped = 'Action: minus {"b": 1, "a": 5}'
    expect(f"run_action({swapped!r})", code.run_action(swapped, {"minus": lambda a, b: a - b}), "4")


def knows_an_answer(code: Any) -> None:
    expect("run_action(...)", code.run_action(recorded("protocol")[-1], {"calculator": str}), None)


def reports_an_unknown_tool(code: Any) -> None:
    expect_in("run_action(...)", code.run_action("Action: calendar {}", {"days_between": str}), ["days_between"])


def reports_failures(code: Any) -> None:
    def divide(a: int, b: int) -> float:
        return a / b

    for arguments in ('{"a": 1, "b": 0}', '{"a": 1}', "{a: 1,}"):
        reply = f"Action: divide {arguments}"
        expect_in(f"run_action({reply!r})", code.run_action(reply, {"divide": divide}), ["Error"])
    expect_in("run_action(1 / 0)", code.run_action('Action: divide {"a": 1, "b": 0}', {"divide": divide}), ["by zero"])


def never_runs_the_text(code: Any) -> None:
    reply = 'Action: echo {"value": len("abc")}'
    expect_in(f"run_action({reply!r})", code.run_action(reply, {"echo": lambda value: value}), ["Error"])
