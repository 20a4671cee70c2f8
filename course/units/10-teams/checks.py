from typing import Any

from course.checking import Model, expect, expect_in, expect_that, recorded

_MEMBERS = [
    ("general", "takes all other requests", "Help as well as you can."),
    ("weather_assistant", "knows the forecast", "Give the forecast briefly."),
    ("translation_assistant", "translates texts", "Translate, and add nothing."),
]


def _members(code: Any) -> list[Any]:
    return [code.Member(*fields) for fields in _MEMBERS]


def _chosen(code: Any, reply: str) -> object:
    return getattr(code.chosen_member(reply, _members(code)), "name", None)


def reads_a_real_choice(code: Any) -> None:
    expect("chosen_member(...)", _chosen(code, recorded("team")[0]), "translation_assistant")
    expect("chosen_member('**Weather_Assistant**.')", _chosen(code, "**Weather_Assistant**."), "weather_assistant")


def notices_no_clear_choice(code: Any) -> None:
    for reply in ("Ask the travel_assistant.", "weather_assistant or translation_assistant", "Generally, nobody."):
        expect(f"chosen_member({reply!r})", _chosen(code, reply), None)


def describes_the_members(code: Any) -> None:
    code.route(model := Model("weather_assistant", "Sunny."), _members(code), "Will it rain?")
    expect_in("requests[0]", model.text(0), ["Will it rain?", *(part for fields in _MEMBERS for part in fields[:2])])


def hands_over(code: Any) -> None:
    model = Model("weather_assistant", "Sunny.")
    expect("route(...)", tuple(code.route(model, _members(code), "Will it rain?")), ("weather_assistant", "Sunny."))
    expect_in("requests[1]", model.text(1), ["Give the forecast briefly.", "Will it rain?"])


def starts_afresh(code: Any) -> None:
    code.route(model := Model("weather_assistant", "Sunny."), _members(code), "Will it rain?")
    expect_that("requests[1]", model.text(1), "translat" not in model.text(1).lower(), "[instruction, request]")


def falls_back(code: Any) -> None:
    expect("route(...)", tuple(code.route(Model("Nobody.", "Hello!"), _members(code), "Hi.")), ("general", "Hello!"))
