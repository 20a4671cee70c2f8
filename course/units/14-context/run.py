from typing import Any

from course.running import Bench
from runtime import clock


def run(code: Any, bench: Bench, task: str) -> object:
    """Each part of the task, between the bars, is one turn. Its one fact is the time, which always differs."""
    summary, turns, before, lines = "", list[Any](), list[Any](), []
    for question in map(str.strip, task.split("|")):
        summary, turns = code.compact(bench.model, summary, turns)
        request = code.build_request(summary, turns, f"(The time is {clock.now()}.)", question)
        turns = [*turns, (question, bench.model(request))]
        lines.append(f"shared_prefix = {code.shared_prefix(before, request)} / {len(request)}")
        before = request
    return "\n".join([*lines, f"{summary = }", turns[-1][1]])
