"""Tool calling for a model that has none, in the text form of the ReAct paper.

    Thought: I need the product first.
    Action: calculator {"expression": "347 * 29"}

Requests are translated on the way out and replies on the way back, so an agent sees the native protocol either way.
"""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from llm.llm_response import calls_of
from llm.messages import Message, assistant, text_of, with_instruction, with_user_text
from llm.prompting.results import NOTHING_FOUND, is_a_search
from llm.prompting.schema_text import inline_references, signature
from llm.repairs.textbook_calls import split_off_calls
from runtime.events import Json
from runtime.text.chinese import script_of
from runtime.text.strings import fill

ReadPrompt = Callable[[Path], str]

PROMPTS = Path(__file__).parent / "prompts"
_LONGEST_TO_REPEAT = 800  # characters of a task
_LABELS = ("Thought:", "Action:", "Answer:")
_THOUGHT = re.compile(r"\s*\**Thought\**[:：](?:\*\*)?")
_ANSWER = re.compile(  # "Final answer:" also ends the thought, but it stays, since a task may have asked for it
    r"(?:^|(?<=[.。]) ?)(?:Action: )?(?:\**(?:(?:Final )?Answer|答案|回答)\**[:：](?:\*\*)?"
    r"|(?=\**(?:Final answer|最[终終]答案)\**[:：]))",
    re.MULTILINE,
)


def applies(messages: Sequence[Message], tools: list[Json]) -> bool:
    return bool(tools) or any(message["role"] == "tool" for message in messages)


def translate(messages: list[Message], tools: list[Json], task: str, read_prompt: ReadPrompt) -> list[Message]:
    """The same conversation in system, user and assistant text alone.

    It adds no worked examples. A small model calls the tools that have one, and takes their words for the user's.
    """
    if not tools:
        return _as_text(messages, task, read_prompt)
    listing = "\n".join(_describe(tool["function"]) for tool in tools)
    rules, *conversation = with_instruction(messages, fill(read_prompt(PROMPTS / "tools.md"), {"tools": listing}))
    return [rules, *_as_text(conversation, task, read_prompt)]


def thought_openings(messages: Sequence[Message], task: str, read_prompt: ReadPrompt) -> dict[str, str]:
    """In the user's language, since a model that thinks in English also searches and answers in English."""
    latest = next((text_of(message) for message in reversed(messages) if message["role"] == "user"), "")
    path = _in_script("thought", script_of(task) or script_of(latest))
    return named_lines(path.read_text(encoding="utf-8")) | named_lines(read_prompt(path))  # a changed one may lack some


def named_lines(prompt: str) -> dict[str, str]:
    return {
        name.strip(): text.strip() for name, _, text in (line.partition(":") for line in prompt.splitlines()) if text
    }


def _in_script(name: str, script: str | None) -> Path:
    return PROMPTS / (f"{name}_{script}.md" if script else f"{name}.md")


def _describe(function: Json) -> str:
    arguments = signature(inline_references(function["parameters"]))
    return f"- {function['name']}({arguments}): {' '.join(function.get('description', '').split())}"


def _as_text(messages: list[Message], task: str, read_prompt: ReadPrompt) -> list[Message]:
    plain: list[Message] = []
    script, request, has_searched = None, "", False
    for message, following in zip(messages, [*messages[1:], assistant("")], strict=True):
        if message["role"] == "tool":
            plain = with_user_text(plain, f"Observation: {text_of(message)}")
            # A small model forgets the request behind long results.
            if following["role"] == "assistant" and 0 < len(request) < min(len(text_of(plain[-1])), _LONGEST_TO_REPEAT):
                names = [
                    "task_again",
                    *["after_a_search"] * (has_searched and not text_of(message).startswith(NOTHING_FOUND)),
                ]
                reminder = "\n".join(read_prompt(_in_script(name, script)) for name in names)
                plain = with_user_text(plain, fill(reminder, {"task": request}))
        elif message["role"] == "user" and isinstance(message["content"], str):
            text = message["content"]
            request = task if task and text.endswith(task) else text.rpartition("\n\n")[2]  # with no preamble
            plain, script = with_user_text(plain, text), script_of(text) or script
        else:
            plain.append(assistant(_as_written(message)) if message["role"] == "assistant" else message)
            has_searched = any(is_a_search(call.arguments) for call in calls_of(message))
            script = script if message.get("tool_calls") else None
        if script and following["role"] == "assistant":  # the labels draw a small model into English
            plain = with_user_text(plain, read_prompt(_in_script("reply_in", script)))
    return plain


def _as_written(message: Message) -> str:
    """Spelled as the model itself wrote it, so that the server need not read it again."""
    actions = [f"Action: {call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in calls_of(message)]
    thought = text_of(message) if actions else message.get("reasoning")
    gap = "\n" if str(thought).startswith("1.") else " "
    return "\n".join([f"Thought:{gap}{thought}"] * bool(thought) + (actions or [f"Answer: {text_of(message)}"]))


def partial_words(text: str) -> str:
    """The answer, or else the thought, in a reply that is not complete yet."""
    before, _, last_line = text.rpartition("\n")
    if any(label.startswith(last_line.strip()) for label in _LABELS) and not _ANSWER.search(text):
        text = before
    thought, answer = _thought_and_answer(text)
    return answer if answer is not None else thought.partition("Action:")[0].strip()


def read_reply(message: Message, tools: list[Json]) -> Message:
    """The native message that the model's text stands for. Text with no label is taken as the answer."""
    before, calls = split_off_calls(text := text_of(message), tools)
    if not calls or _ANSWER.search(before):
        thought, answer = _thought_and_answer(text)
        # After its answer, a small model may go on with the form's other labels. That is no call, and no answer.
        names = "|".join(["None", "无", "無", *(re.escape(tool["function"]["name"]) + r"(?=\()" for tool in tools)])
        answer = answer and re.split(rf"\nAction: *(?:{names})(?![A-Za-z_])", answer)[0].rstrip()
        return {**message, "content": answer or thought} | ({"reasoning": thought} if answer and thought else {})
    return {**message, "content": _thought_and_answer(before)[0], "tool_calls": calls}


def _thought_and_answer(text: str) -> tuple[str, str | None]:
    """The word Answer is a label only in a reply that keeps to the form. Elsewhere it is the model's own text."""
    labelled, answer = _THOUGHT.match(text), _ANSWER.search(text)
    start = labelled.end() if labelled else 0
    if answer and (labelled or not text[: answer.start()].strip()):
        return text[start : answer.start()].strip(), text[answer.end() :].strip()
    return text[start:].strip(), None
