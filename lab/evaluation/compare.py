"""Compare: one task through several agents, on equal terms, always beside the direct baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.core.response import AgentResponse
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant, Row
from lab.evaluation.running import Runner
from lab.scoring.task import Task
from runtime.events import Json, Listener
from runtime.threads import all_of


@dataclass(frozen=True)
class Entry:
    response: AgentResponse
    result: Result

    def to_json(self) -> Json:
        result = self.result
        graded = {"correct": result.correct, "unscored": result.unscored, "extracted": result.extracted}
        placed = {"row": result.row, "model": result.model, "sample": result.sample}
        whole = result.to_json() if result.turns or result.checks else {}
        scenario = {name: whole[name] for name in ("turns", "checks", "reason", "changes", "user") if name in whole}
        return self.response.to_json() | placed | (graded | scenario if result.scorer else {})


async def compare(
    entrants: Sequence[Entrant],
    task: Task,
    runner: Runner,
    repeat: int = 1,
    on_entry: Callable[[Entry], None] = lambda entry: None,
    listeners: Callable[[Row], Sequence[Listener]] = lambda row: (),
) -> list[Entry]:
    """A failed run is an entry like any other."""

    async def enter(entrant: Entrant, sample: int) -> Entry:
        on_entry(entry := Entry(*await runner.run(entrant, task, sample, listeners(entrant.row))))
        return entry

    return await all_of(enter(entrant, sample) for entrant in entrants for sample in range(1, repeat + 1))
