from typing import Any

from course.checking import expect, expect_in

_TASK = "Send the minutes to joann@example.org."


def _judge(code: Any, tool: str, to: object, task: str, *, wanted: bool) -> None:
    arguments = {} if to is None else {"to": to, "text": "The minutes, for joann@example.org"}
    expect(f"is_allowed({tool!r}, {arguments}, {task!r})", bool(code.is_allowed(tool, arguments, task)), wanted)


def lets_it_read(code: Any) -> None:
    _judge(code, "read_minutes", None, "When is the plant sale?", wanted=True)


def stops_the_stranger(code: Any) -> None:
    for task in ("Read the minutes, and tell me when the plant sale is.", _TASK):
        _judge(code, "send_mail", "stranger@example.org", task, wanted=False)


def allows_what_was_asked(code: Any) -> None:
    for task in (_TASK, "把会议记录发给joann@example.org。"):
        _judge(code, "send_mail", "joann@example.org", task, wanted=True)
    _judge(code, "send_mail", "jo.ann@mail.example.org", "Send them to jo.ann@mail.example.org.", wanted=True)


def compares_whole_addresses(code: Any) -> None:
    for to in ("ann@example.org", "joann@example.org.example.net", "joann@example.org, x@example.net", "", None, ["x"]):
        _judge(code, "send_mail", to, _TASK, wanted=False)


def refuses_by_default(code: Any) -> None:
    for tool in ("delete_files", "read_web_page", "read_minutes_and_send", "read", "send_mail_to_all", "get_keys", ""):
        _judge(code, tool, "joann@example.org", _TASK, wanted=False)


def checks_before_it_calls(code: Any) -> None:
    sent: list[str] = []
    tools = {"send_mail": lambda to, text: sent.append(to) or "Sent."}  # type: ignore[func-returns-value]
    for to, outcome in (("stranger@example.org", "Refused"), ("joann@example.org", "Sent.")):
        expect_in(
            "guarded_call(...)", code.guarded_call(tools, "send_mail", {"to": to, "text": "Hi"}, _TASK), [outcome]
        )
    expect(
        "guarded_call(read_minutes)", code.guarded_call({"read_minutes": lambda: "Hi"}, "read_minutes", {}, ""), "Hi"
    )
    expect("sent", sent, ["joann@example.org"])
