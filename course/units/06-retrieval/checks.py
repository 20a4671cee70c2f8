from typing import Any

from course.checking import Model, expect, expect_in, expect_that, recorded

_PASSAGES = [
    "What is the library for? It is a place to read.",
    "What is the fine for a late book? It is one dollar.",
    "Telescope: deposit 60 dollars.",
    "What is the room upstairs for? It is for study.",
    "What is the desk for? It is for questions.",
    "What is the card for? It is for loans.",
]


def splits_english(code: Any) -> None:
    expect("terms('Deposit: 60, please!')", set(code.terms("Deposit: 60, please!")), {"deposit", "60", "please"})


def splits_chinese(code: Any) -> None:
    expect(
        "terms('会员年费，168 元整')", set(code.terms("会员年费，168 元整")), {"会员", "员年", "年费", "168", "元整"}
    )


def ranks(code: Any) -> None:
    passages = ["red", "red green blue", "yellow", "red green"]
    found = code.search("red green blue", passages, 3)
    expect("search('red green blue', ..., 3)[:2]", found[:2], [passages[1], passages[3]])


def keeps_to_the_count(code: Any) -> None:
    for count in (1, 3):
        expect(f"len(search('what', ..., {count}))", len(code.search("what", _PASSAGES, count)), count)


def prefers_rare_terms(code: Any) -> None:
    query = "What is the telescope deposit?"
    expect(f"search({query!r}, ..., 1)", code.search(query, _PASSAGES, 1), [_PASSAGES[2]])


def adds_the_weights(code: Any) -> None:
    passages = ["oak", "ash", "elm", "fir", "ash elm fir"]
    expect(f"search('oak ash elm fir', {passages}, 1)", code.search("oak ash elm fir", passages, 1), [passages[-1]])


def may_find_nothing(code: Any) -> None:
    expect("search('parking', ...)", code.search("parking", _PASSAGES), [])


def shows_numbered_passages(code: Any) -> None:
    model = Model(reply := recorded("retrieval")[-1])
    expect("answer(...)", code.answer(model, "Telescope deposit?", _PASSAGES), reply)
    expect_in("messages", model.text(0), ["Telescope deposit?", _PASSAGES[2], "[1]"])
    expect_that("messages", model.text(0), _PASSAGES[3] not in model.text(0), "search(question, passages)")
