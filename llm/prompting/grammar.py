"""Grammars that hold the embedded model to a form. It may then write only tokens that fit, so its JSON is always valid.

They are in the Lark syntax of llguidance. Those for tools also write the first words of the thought, from the prompt
`thought`. A small model goes on as it has begun, so that does the work of a worked example, and leaves nothing to copy.
"""

import json
import re
from collections.abc import Iterable, Mapping

from llm.prompting.results import Results
from llm.prompting.schema_text import inline_references, without_extra_fields
from runtime.events import Json
from runtime.text.strings import fill, one_line

MAX_CALLS = 8  # in one reply: a small model may otherwise never stop
MAX_THOUGHT_TOKENS = 150
_QUOTABLE_CHARACTERS = 6000

# Spaced as json.dumps spaces it, so a reply that is sent back matches the cache. Free spacing can also loop for ever.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}
_ANSWER = (r"answer: /\n\n?Answer:/ TEXT", r"TEXT: /(.|\n)*/")
# One short word on a new line ends the calls. Without that way out, a model that begins a line must call again.
_MORE_CALLS = rf"more_calls: (ACTION call){{0,{MAX_CALLS - 1}}} /\n\n?[A-Za-z]{{0,11}}/?"


def for_json(schema: Json) -> str:
    return _grammar(f"start: {_json(without_extra_fields(schema))}")


def for_a_name(opening: str, names: Iterable[str]) -> str:
    """`opening`, and one of `names` with its closing quote."""
    closed = " | ".join(_text(f'{name}"') for name in names)
    return _grammar(f"start: {_text(opening)} ({closed})")


def for_an_answer() -> str:
    return _grammar('start: "Answer:" TEXT', *_ANSWER)


def for_the_first_step(tools: list[Json], choice: str, words: Mapping[str, str]) -> str:
    """A thought that leads to the tool that was chosen. If the choice was no tool, it leads to the answer."""
    names = [tool["function"]["name"] for tool in tools]
    if choice not in names:
        # As one text it gets the tokens that it has when it is sent back, so the answer need not be read again.
        opening = _thought(words["without_a_tool"] + "\nAnswer:")
        return _grammar(f"start: {opening} TEXT", *_ANSWER)
    opening = _thought(fill(words["before_a_tool"], {"tool": choice}))
    start = f"start: {opening} line ACTION call{names.index(choice)} more_calls"
    return _grammar(start, _line("line"), *_calls(tools))


def for_following_an_example(tools: list[Json], choice: str | None, *, may_act: bool) -> str:
    """The thought is free, since the example leads it. A first action is a call of the tool that was chosen."""
    thought = r"/(.|\n){0,1500}/"
    rules = f'to_action[lazy]: {thought} "Action:"', f"to_answer[lazy]: {thought} /Answer:|[Ff]inal answer:/"
    if choice:
        ending = (
            f"to_answer TEXT | to_action call{[tool['function']['name'] for tool in tools].index(choice)} more_calls"
        )
    else:
        ending = "to_answer TEXT" + " | to_action (call more_calls | / (Answer|Final answer):/ TEXT)" * may_act
    return _grammar(f'start: "Thought:" ({ending})', *rules, *_ANSWER, *_calls(tools))


def for_a_later_step(tools: list[Json], results: Results, words: Mapping[str, str]) -> str:
    """A thought that says what the results hold. The model is then held to it.

    Left alone, it says that it has all it needs and calls again by habit, or says what is missing and makes that up.
    So one plain statement leads to the answer, and a thought that wants more leads to an action.
    """
    opening, *quote = _opening(results, words)
    tools = [tool for tool in tools if results.leave_open(tool["function"])]
    if results.are_repeated or not tools:
        return _grammar(f"start: {opening} line answer", *quote, _line("line"), *_ANSWER)
    wants_more = "|".join(re.sub(r"[^\w ]", ".", phrase.strip()) for phrase in words["wants_more"].split("|"))
    return _grammar(
        f'start: {opening} (has_enough answer | goes_on ACTION (call more_calls | " Answer:" TEXT))',
        *quote,
        _line("has_enough", f" & ~/.*({wants_more}).*/"),
        _line("goes_on", "" if results.are_empty else rf" & /.*({wants_more}|\. .|。.|[?？]).*/"),
        *_ANSWER,
        *_calls(tools),
    )


def _opening(results: Results, words: Mapping[str, str]) -> list[str]:
    """After a search it is a quote, which can only be copied from the results. A retelling may add an invented fact."""
    if results.are_empty:
        return [_thought(words["after_nothing"])]
    if not results.are_of_a_search or results.are_repeated:
        return [_thought(words["after_a_result"])]
    before, _, after = words["after_a_search"].partition("{quote}")
    # With no colon, a quote cannot be read as a label such as Action.
    text = re.sub(r'(?<!\d)[:：]|["“”>]', " ", one_line(results.text, _QUOTABLE_CHARACTERS))
    source = json.dumps({"substring_chars": " ".join(text.split())}, ensure_ascii=False)
    return [f"{_thought(before)} quote {_text(after or ' ')}", "quote[max_tokens=80]: QUOTE", f"QUOTE: %regex {source}"]


def _line(name: str, condition: str = "") -> str:
    return f"{name}[max_tokens={MAX_THOUGHT_TOKENS}]: {name.upper()}\n{name.upper()}: /.+/{condition}"


def _calls(tools: list[Json]) -> list[str]:
    rules = [
        f'call{number}: " {function["name"]} " '
        + _json({"type": "object", "additionalProperties": False, **function["parameters"]})
        for number, function in enumerate(tool["function"] for tool in tools)
    ]
    return [
        f"call: {' | '.join(f'call{number}' for number in range(len(rules)))}",
        r"ACTION: /\n\n?Action:/",
        _MORE_CALLS,
        *rules,
    ]


def _thought(words: str) -> str:
    return _text(f"Thought: {words}")


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _json(schema: Json) -> str:
    return "%json " + json.dumps({"x-guidance": _JSON_STYLE, **inline_references(schema)}, ensure_ascii=False)


def _grammar(*rules: str) -> str:
    return "\n".join(["%llguidance {}", *rules])
