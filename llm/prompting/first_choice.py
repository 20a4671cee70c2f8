"""The embedded model's first decision about a request: which tool to begin with, or none.

A small model chooses badly in the middle of a free thought. It takes whichever tool is listed last, or has an example.
It chooses well in the form that it was trained on, a JSON call that begins with a name. It is also bad at choosing
"no tool", so what it can do by itself is listed as if those were tools too.
"""

import json
from collections.abc import Sequence

from llm.llm_response import calls_of
from llm.messages import Message, assistant, system, text_of, user, with_instruction
from llm.prompting.prompted_tools import PROMPTS, ReadPrompt, named_lines
from llm.prompting.schema_text import inline_references
from runtime.events import Json, WireRequest
from runtime.text.strings import fill, head_and_tail, one_line

OPENING = '<tool_call>\n{"name": "'
_REQUEST_CHARACTERS, _EARLIER_CHARACTERS = 1500, 200  # they are read a second time, and the gist is enough


def choices(tools: list[Json], read_prompt: ReadPrompt, *, leans_on_tools: bool) -> dict[str, Json]:
    """By name: the tools, and then the model's own skills. Small talk comes last, or it would attract questions."""
    listed = {}
    for function in (tool["function"] for tool in tools):
        fields = inline_references(function["parameters"])
        needed = dict.fromkeys(fields.get("required", ()), "str")
        listed[function["name"]] = {
            "description": " ".join(function.get("description", "").split()),
            "parameters": needed,
        }
    skills = PROMPTS / ("few_skills.md" if leans_on_tools else "own_skills.md")
    for name, description in named_lines(read_prompt(skills)).items():
        listed.setdefault(name, {"description": description, "parameters": {}})
    return listed


def question(messages: Sequence[Message], task: str, listed: dict[str, Json], read_prompt: ReadPrompt) -> list[Message]:
    """The agent's instruction and the latest message, after the exchange that it may follow up."""
    listing = "\n".join(str({"name": name, **about}) for name, about in listed.items())
    instruction = fill(read_prompt(PROMPTS / "tool_choice.md"), {"tools": listing})
    opening = [system(text_of(message)) for message in messages[:1] if message["role"] == "system"]
    latest = text_of(messages[-1])
    # What stands in front of the user's own words, such as the date, would draw the choice to it.
    asked = user(head_and_tail(task if task and latest.endswith(f"\n{task}") else latest, _REQUEST_CHARACTERS))
    return [*with_instruction(opening, instruction), *_last_exchange(messages[:-1]), asked]


def _last_exchange(messages: Sequence[Message]) -> list[Message]:
    starts = [index for index, message in enumerate(messages[:-1]) if message["role"] == "user"]
    if not starts:
        return []
    asked, reply = messages[starts[-1]], messages[starts[-1] + 1]
    calls = [
        json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False) for call in calls_of(reply)
    ]
    done = f"<tool_call>\n{one_line(calls[0], _EARLIER_CHARACTERS)}\n</tool_call>" if calls else ""
    return [
        user(head_and_tail(text_of(asked), _EARLIER_CHARACTERS)),
        assistant(done or one_line(text_of(reply), _EARLIER_CHARACTERS)),
    ]


def is_the_question(request: WireRequest) -> bool:
    return json.dumps(OPENING) in request.options.get("grammar", "")


def chosen(reply: str) -> str:
    return reply.rpartition('"name": "')[2].partition('"')[0]
