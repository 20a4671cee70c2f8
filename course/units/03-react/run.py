from typing import Any

from course.running import Bench
from tools.builtin.calculator.tool import evaluate


def calculator(expression: str) -> str:
    """Work out an expression."""
    return str(evaluate(expression, {}))


def run(code: Any, bench: Bench, task: str) -> object:
    return code.react(bench.model_until("Observation:"), {"calculator": bench.tool(calculator)}, task)
