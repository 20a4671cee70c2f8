from typing import Any

from course.checking import expect, expect_in, expect_that, printed_by


def _send(code: Any, method: str, number: object = 7, **params: object) -> Any:
    response = code.handle({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
    expect_that(f"handle({method})", response, isinstance(response, dict), '{"jsonrpc": "2.0", "id": ..., ...}')
    return response


def _part(value: Any, *path: str | int) -> Any:
    for step in path:
        is_there = step in value if isinstance(value, dict) else isinstance(value, list) and step == 0 and value
        expect_that("response", value, is_there, f"{{{step!r}: ...}}" if isinstance(step, str) else "[...]")
        value = value[step]
    return value


def greets(code: Any) -> None:
    result = _part(_send(code, "initialize", protocolVersion="2025-06-18", capabilities={}), "result")
    expect("protocolVersion", _part(result, "protocolVersion"), "2025-06-18")
    for path in (("capabilities", "tools"), ("serverInfo", "name"), ("serverInfo", "version")):
        _part(result, *path)


def repeats_the_id(code: Any) -> None:
    for number in (0, 41, "abc"):
        response = _send(code, "initialize", number, protocolVersion="2025-06-18")
        expect("(jsonrpc, id)", (response.get("jsonrpc"), response.get("id")), ("2.0", number))


def ignores_notifications(code: Any) -> None:
    expect("handle(notification)", code.handle({"jsonrpc": "2.0", "method": "notifications/initialized"}), None)


def lists_its_tool(code: Any) -> None:
    tools = _part(_send(code, "tools/list"), "result", "tools")
    expect_that("tools", tools, isinstance(tools, list) and code.TOOL in tools, "[TOOL]")


def calls_its_tool(code: Any) -> None:
    result = _part(_send(code, "tools/call", name="count_letter", arguments={"word": "Eerie", "letter": "e"}), "result")
    expect("content[0]", _part(result, "content", 0), {"type": "text", "text": "3"})
    expect("isError", result.get("isError", False), False)


def reports_a_failed_call(code: Any) -> None:
    result = _part(_send(code, "tools/call", name="count_letter", arguments={"word": "a", "letter": "ab"}), "result")
    expect("isError", result.get("isError"), True)
    expect_in("text", _part(result, "content", 0, "text"), ["exactly one letter"])
    result = _part(_send(code, "tools/call", name="count_letter", arguments={"word": "a"}), "result")
    expect("isError", result.get("isError"), True)


def refuses_other_methods(code: Any) -> None:
    response = _send(code, "server/discover")
    expect("code", _part(response, "error", "code"), -32601)
    _part(response, "error", "message")
    expect_that("response", response, "result" not in response, '{"jsonrpc": ..., "id": ..., "error": ...}')


def prints_nothing_else(code: Any) -> None:
    for check in (greets, ignores_notifications, lists_its_tool, calls_its_tool, refuses_other_methods):
        check(code)
    expect("stdout", printed_by(code), "")
