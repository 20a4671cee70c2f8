"""Checks on what a run did, and on the words of its reply. They hold beside the scorer of the answer."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import regex

from lab.scoring.task import NO_CALL, Call, Task
from runtime.events import Json
from runtime.i18n import t
from runtime.text.chinese import script_of, simplified
from runtime.text.citations import is_from, without_code
from runtime.text.strings import as_keyword, one_line
from tools.world import by_path, changes

PATTERN_SECONDS = 1
ANYTHING = "*"  # in `state`: it may change in any way
_DIFFERENCES_SHOWN = 5


@dataclass(frozen=True)
class Outcome:
    """What a task's runs came to. The checks read it, and so may a scorer of the user's own."""

    reply: str | None  # the last one; None if the run failed
    calls: list[Json]  # each with its name, arguments and is_error. Straight after a run, also with its result
    sources: list[str] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)  # the whole talk, each with its role and content
    state_at_first: Json = field(default_factory=dict)
    state: Json = field(default_factory=dict)
    world: object = None  # the object of the world itself


def problems_with_the_run(task: Task, outcome: Outcome) -> dict[str, str]:
    """For each kind of check that the task has: what is wrong, or nothing."""
    found, calls, sources = dict[str, str](), outcome.calls, outcome.sources
    if task.first_call:
        first, wanted = calls[0]["name"] if calls else NO_CALL, " | ".join(task.first_call)
        problem = t("The first call was {name}, and not {wanted}.", name=first, wanted=wanted)
        found["first_call"] = "" if any(_same(first, name) for name in task.first_call) else problem
    if task.calls or task.tool or task.never_calls:
        found["calls"] = next(_wrong_calls(task, calls), "")
    if task.source:
        missing = [name for name in task.source if not any(is_from(source, name) for source in sources)]
        found["source"] = t("{name} is not cited.", name=missing[0]) if missing else ""
    if task.state is not None:
        found["state"] = " ".join(islice(_wrong_state(task.state, outcome), _DIFFERENCES_SHOWN))
    return found


def _wrong_state(expected: Json, outcome: Outcome) -> Iterator[str]:
    wanted, found = dict(_leaves(expected)), by_path(outcome.state)
    for path, value in wanted.items():
        if path not in found and value not in (None, ANYTHING):
            yield t("The state has no {path}.", path=path)
        elif value != ANYTHING and not _holds(found.get(path), value):
            yield t("{path} is {given}, and not {wanted}.", path=path, given=_shown(found[path]), wanted=_shown(value))
    for change in changes(outcome.state_at_first, outcome.state):
        if not any(
            f"{change['path']}.".startswith(f"{path}.") or path.startswith(f"{change['path']}.") for path in wanted
        ):
            shown = {"path": change["path"], "before": _shown(change["before"]), "after": _shown(change["after"])}
            yield t("{path} has changed from {before} to {after}, which it should not.", **shown)


def _leaves(expected: Json, above: str = "") -> Iterator[tuple[str, object]]:
    for key, value in expected.items():
        yield from _leaves(value, f"{above}{key}.") if isinstance(value, dict) and value else [(above + key, value)]


def is_one_of(listed: Sequence[Call], name: str, arguments: Json) -> bool:
    return any(_same(name, call.name) and (not call.arguments or _holds(arguments, call.arguments)) for call in listed)


def _wrong_calls(task: Task, calls: Sequence[Json]) -> Iterator[str]:
    """A call that is wanted must have worked. One that is forbidden counts even if it failed."""
    for wanted in [*(Call(name=name) for name in task.tool), *task.calls]:
        same_tool = [call for call in calls if _same(call["name"], wanted.name) and not call["is_error"]]
        if not same_tool:
            yield t("The tool {name} was not used.", name=wanted.name)
        elif not any(is_one_of([wanted], call["name"], call["arguments"]) for call in same_tool):
            given, expected = _shown(same_tool[-1]["arguments"]), _shown(wanted.arguments)
            yield t("{name} was called with {given}, and not {wanted}.", name=wanted.name, given=given, wanted=expected)
    for call in (call for call in calls if is_one_of(task.never_calls, call["name"], call["arguments"])):
        yield t(
            "{name} was called with {given}, which is forbidden.", name=call["name"], given=_shown(call["arguments"])
        )


def _same(tool: str, written: str) -> bool:
    """A forbidden `Weather` must not pass because the tool is called `weather`."""
    return as_keyword(tool) == as_keyword(written)


def _holds(given: object, wanted: object) -> bool:
    """An object may have more fields than are wanted. Case does not matter, and 7 is the same as "7"."""
    if isinstance(wanted, dict):
        return (
            isinstance(given, dict)
            and bool(wanted or not given)
            and all(name in given and _holds(given[name], wanted[name]) for name in wanted)
        )
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_holds, given, wanted))
    if isinstance(given, str) != isinstance(wanted, str):
        with suppress(ValueError):
            return float(str(given)) == float(str(wanted))
    return given == wanted or str(given).strip().casefold() == str(wanted).strip().casefold()


def _shown(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False), 200)


def problem_with_the_words(task: Task, reply: str) -> str:
    text = simplified(reply)
    for pattern in [*task.matches, *task.never_matches]:
        try:
            found = regex.search(simplified(pattern), text, regex.IGNORECASE, timeout=PATTERN_SECONDS)
        except TimeoutError:
            return t("The pattern {pattern} takes too long. Simplify it.", pattern=pattern)
        if not found and pattern in task.matches:
            return t("The reply does not match {pattern}", pattern=pattern)
        if found and pattern in task.never_matches:
            return t("The reply must not say: {words}", words=one_line(found[0], 100))
    return ""


def problem_with_the_language(task: Task, reply: str) -> str:
    script, wanted = script_of(without_code(reply), task.question), task.reply_language
    is_right = script is not None if wanted == "zh" else (script or "en") == wanted
    return "" if is_right else t("The reply is not in {language}.", language=wanted)
