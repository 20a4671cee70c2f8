from typing import Any

from course.checking import Model, expect, expect_in, expect_that
from llm.messages import assistant, user

_TURNS = [(f"Question {number}.", f"Reply {number}.") for number in range(1, 6)]


def _compacted(code: Any, model: Model, turns: int, limit: int) -> object:
    summary, kept = code.compact(model, "The user is Ada.", _TURNS[:turns], limit)
    return summary, list(map(tuple, kept))


def sends_everything(code: Any) -> None:
    request = code.build_request("The user is Ada.", _TURNS[:1], "It is Monday.", "What now?")
    expect("roles", [message["role"] for message in request], ["system", "user", "assistant", "user"])
    expect_in("messages[0]", request[0]["content"], [code.INSTRUCTION, "The user is Ada."])
    expect("messages[1:3]", request[1:3], [user("Question 1."), assistant("Reply 1.")])
    expect_in("messages[-1]", request[-1]["content"], ["What now?"])
    expect_in("messages", str(request), ["It is Monday."])


def keeps_its_start(code: Any) -> None:
    before = code.build_request("The user is Ada.", _TURNS[:1], "It is 12:07.", "Question 2.")
    after = code.build_request("The user is Ada.", _TURNS[:2], "It is 12:08.", "Question 3.")
    expect("messages[:3]", after[:3], before[:3])


def counts_the_prefix(code: Any) -> None:
    for before, after, wanted in (("ABC", "ABD", 2), ("ABC", "XBC", 0), ("AB", "ABCD", 2), ("ABCD", "AXCD", 1)):
        found = code.shared_prefix(list(map(user, before)), list(map(user, after)))
        expect(f"shared_prefix({', '.join(before)}; {', '.join(after)})", found, wanted)


def waits(code: Any) -> None:
    expect("compact(..., limit=4)", _compacted(code, Model("A summary."), 4, 4), ("The user is Ada.", _TURNS[:4]))


def makes_room(code: Any) -> None:
    expect("compact(..., limit=4)", _compacted(code, Model("A summary."), 5, 4), ("A summary.", _TURNS[3:]))
    expect("compact(..., limit=1)", _compacted(code, Model("A summary."), 2, 1), ("A summary.", []))


def summarises_what_leaves(code: Any) -> None:
    _compacted(code, model := Model("A summary."), 5, 4)
    expect_in("messages", model.text(0), ["The user is Ada.", *(text for turn in _TURNS[:3] for text in turn)])
    expect_that("messages", model.text(0), "Question 4." not in model.text(0), "turns[:3]")
