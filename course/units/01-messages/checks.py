from typing import Any

from course.checking import Model, expect, expect_that, recorded
from llm.messages import assistant, user


def asks(code: Any) -> None:
    model = Model(reply := recorded("messages")[0])
    expect("talk(...)", code.talk(model, [], "What is my name?"), reply)
    expect("messages[-1]", model.requests[0][-1], user("What is my name?"))


def remembers(code: Any) -> None:
    model, history = Model("Hello, Ada.", "Ada."), list[Any]()
    code.talk(model, history, "I am Ada.")
    code.talk(model, history, "Who am I?")
    sent = [message for message in model.requests[-1] if message["role"] != "system"]
    expect("messages", sent, [user("I am Ada."), assistant("Hello, Ada."), user("Who am I?")])


def instructs(code: Any) -> None:
    model, history = Model("One.", "Two."), list[Any]()
    for text in ("First.", "Second."):
        code.talk(model, history, text)
    expect("roles", [message["role"] for message in model.requests[-1]], ["system", "user", "assistant", "user"])


def fits(code: Any) -> None:
    history = [message for turn in range(6) for message in (user(f"Question {turn}. " * 12), assistant("Yes."))]
    model, whole = Model("Fine."), [code.SYSTEM, *history[-4:], user("Last.")]
    code.talk(model, history, "Last.", limit := code.count_tokens(whole) + 10)
    expect_that("count_tokens(messages)", size := code.count_tokens(model.requests[0]), size <= limit, f"<= {limit}")


def drops_whole_turns(code: Any) -> None:
    history = [user("Old. " * 40), assistant("One."), user("Newer."), assistant("Two.")]
    model, wanted = Model("Fine.", "Fine."), [code.SYSTEM, *history[2:], user("Last.")]
    code.talk(model, list(history), "Last.", code.count_tokens(wanted) + 10)
    expect("messages", model.requests[0], wanted)
    code.talk(model, list(history), "Last.", 1)
    expect("messages", model.requests[1], [code.SYSTEM, user("Last.")])


def uses_all_its_room(code: Any) -> None:
    model, whole = Model("Fine."), [code.SYSTEM, user("First."), assistant("One."), user("Last.")]
    code.talk(model, whole[1:3], "Last.", code.count_tokens(whole))
    expect("messages", model.requests[0], whole)


def remembers_after_a_cut(code: Any) -> None:
    history = [user("Old. " * 40), assistant("One.")]
    code.talk(Model("Fine."), history, "Last.", 1)
    expect("history[-2:]", history[-2:], [user("Last."), assistant("Fine.")])
