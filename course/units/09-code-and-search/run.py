from functools import cache
from typing import Any

from agent.parts.number_puzzle import NumberPuzzle
from agent.parts.thoughts import Thought, lines_of, rate
from course.running import Bench
from runtime.errors import UsageError
from runtime.i18n import t


def run(code: Any, bench: Bench, task: str) -> object:
    """The model proposes and values, with the prompts of the tree agent, and its checker does the arithmetic."""
    if not (puzzle := NumberPuzzle.found_in(task)):
        raise UsageError(t("Give a puzzle such as this one: {example}", example="Make 24 from 2 5 14, with + - * /"))
    thoughts = {(start := " ".join(map(str, puzzle.numbers))): Thought()}

    def propose(state: str) -> list[str]:
        steps = lines_of(bench.model(puzzle.proposal_request(bench.ctx, task, thoughts[state], 4)))[:4]
        children = thoughts[state].grow([puzzle.follow(thoughts[state], step) for step in steps])
        thoughts.update(allowed := {child.text: child for child in children if child.verdict != "refused"})
        return list(allowed)

    @cache
    def value(state: str) -> float:
        if not (thought := thoughts[state]).verdict:
            rate([thought], bench.model(puzzle.value_request(bench.ctx, task, [thought])) if thought.parent else "")
        return thought.worth

    path = code.search(start, propose, value, lambda state: thoughts[state].verdict == "solved", 8)
    return "\n".join(path) if path else None
