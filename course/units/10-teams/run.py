from typing import Any

from course.running import Bench

MEMBERS = [
    ("helper", "takes every request that no other member is for", "Answer briefly, in the user's language."),
    ("translator", "translates words and sentences", "Translate as the user asks. Give only the translation."),
    ("poet", "writes poems", "Write a poem of four lines, in the user's language."),
]


def run(code: Any, bench: Bench, task: str) -> object:
    name, answer = code.route(bench.model, [code.Member(*fields) for fields in MEMBERS], task)
    return f"{name}: {answer}"
