"""Exercise 3: the ReAct loop. README.md says what to do."""

import json
import re
from collections.abc import Callable

Message = dict[str, str]
Model = Callable[[list[Message]], str]
Tools = dict[str, Callable[..., object]]

SYSTEM = """Do the user's task with this tool: calculator(expression). To use it, reply like this, and then stop:
Thought: I need the product.
Action: calculator {"expression": "12 * 34"}

The user then sends the result, as an Observation. Never repeat an Action. When an Observation holds the result that the
task asks for, reply in the user's language, like this:
Answer: It is 408."""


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
