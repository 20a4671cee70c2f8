from typing import Any

from course.running import Bench


def run(code: Any, bench: Bench, task: str) -> object:
    return code.plan_and_solve(bench.model, task)
