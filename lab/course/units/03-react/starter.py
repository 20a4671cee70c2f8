"""Exercise 3: the ReAct loop. README.md says what to do."""

import json
import re
from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]
Tools = dict[str, Callable[..., object]]

SYSTEM = """Do the user's task with this tool: calculator(expression).
To use it, write these two lines and then stop:
Thought: <what you need>
Action: calculator {"expression": "12 * 34"}
You then get an Observation. When you know the result, write "Answer:" and your reply, in the user's language."""


def run_action(reply: str, tools: Tools) -> str | None:
    """The result of the tool that `reply` asks for, or None if it asks for none. You wrote this in exercise 2."""
    if not (found := re.search(r"Action: (\w+) (.*)", reply)):
        return None
    try:
        return str(tools[found[1]](**json.loads(found[2])))
    except Exception as error:
        return f"Error: {error!r}. The tools are: {', '.join(tools)}."


def react(model: Model, tools: Tools, task: str, max_steps: int = 5) -> str | None:
    """Return the model's first reply that asks for no tool, or None if the loop has to be stopped."""
    raise NotImplementedError
