from typing import Any

from course.running import Bench


def run(code: Any, bench: Bench, task: str) -> object:
    draft, approved = code.refine(bench.model, task, code.review_length)
    return f"{draft}\n(approved = {approved})"
