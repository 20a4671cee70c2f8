"""Grammars that hold the embedded model to a form. It may then write only tokens that fit, so its JSON is always valid.

They are in the Lark syntax of llguidance, which both embedded runtimes have.
"""

import json

from llm.prompting.schema_text import inline_references
from runtime.events import Json

MAX_CALLS = 8  # in one reply: a small model may otherwise never stop

# Spaced as json.dumps spaces it, so a reply that is sent back matches the cache. Free spacing can also loop for ever.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}
# A reply cannot end inside its thought, so every label that a model gives its answer must be here, or it loops.
# One short word on a new line ends the calls. Without that way out, a model that begins a line must call again.
_THOUGHT_THEN_CALLS = rf"""thought: "Thought:" (up_to_answer TEXT | up_to_action calls)
up_to_answer[lazy]: TEXT /Answer:|[Ff]inal answer:|最[终終]答案[:：]|\n(答案|回答)：/
up_to_action[lazy]: TEXT "Action:"
calls: call (/\n\n?Action:/ call){{0,{MAX_CALLS - 1}}} /\n\n?[A-Za-z]{{0,11}}/?
TEXT: /(.|\n)*/"""
# A model that has its answer often begins "Action:" by habit. If only a tool could follow, it would call one for ever.
_OR_THE_ANSWER = '| "Answer:" TEXT | "Thought:" up_to_action / (Answer|Final answer):/ TEXT'


def for_json(schema: Json) -> str:
    return _grammar(f"start: {_json(schema)}")


def for_tool_calls(tools: list[Json], *, has_observed: bool) -> str:
    """A thought comes first. Its words and the answer's are free, and an action must fit one of the tools.

    Once the model has a tool's result, it may also answer at once, or as its action, like the paper's Finish.
    """
    start = f"start: thought {_OR_THE_ANSWER}" if has_observed else "start: thought"
    functions = [tool["function"] for tool in tools]
    choices = " | ".join(f'" {function["name"]} " arguments{number}' for number, function in enumerate(functions))
    arguments = [
        f"arguments{number}: {_json({'type': 'object', 'additionalProperties': False, **function['parameters']})}"
        for number, function in enumerate(functions)
    ]
    return _grammar(start, _THOUGHT_THEN_CALLS, f"call: {choices}", *arguments)


def _json(schema: Json) -> str:
    return "%json " + json.dumps({"x-guidance": _JSON_STYLE, **inline_references(schema)}, ensure_ascii=False)


def _grammar(*rules: str) -> str:
    return "\n".join(["%llguidance {}", *rules])
