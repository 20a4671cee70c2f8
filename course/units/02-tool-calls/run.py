from typing import Any

from course.running import Bench
from llm.messages import assistant, system, user

INSTRUCTION = """You have one tool. days_between(start, end): {description}
To use it, write one line, and then stop:
Action: days_between {{"start": "...", "end": "..."}}
When you have its result, answer in the user's language."""


def run(code: Any, bench: Bench, task: str) -> object:
    messages = [system(INSTRUCTION.format(description=code.days_between.__doc__)), user(task)]
    reply = bench.model(messages)
    if (result := code.run_action(reply, {"days_between": code.days_between})) is None:
        return reply
    return bench.model([*messages, assistant(reply), user(f"Observation: {result}\nNow answer, with no Action.")])
