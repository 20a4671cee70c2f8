from typing import Any

from course.running import Bench


def run(code: Any, bench: Bench, task: str) -> object:
    """Each part of the task, between the bars, is one turn."""
    history: list[Any] = []
    return [code.talk(bench.model, history, text.strip()) for text in task.split("|")][-1]
