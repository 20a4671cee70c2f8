"""Running one agent on one task and grading it, in such a way that an agent that fails or loops fails alone."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.answers.kinds import Verdict, scorer_for
from agent.core.agent import Agent
from agent.core.budget import Budget
from agent.core.response import AgentResponse, Tally
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant
from lab.projects.plugins import failing_agent
from lab.scoring.grading import Judge, grade
from lab.scoring.task import Task
from runtime.errors import UsageError, located
from runtime.events import Json, Listener
from runtime.threads import within

USUAL_BUDGET = Budget(calls=50, tokens=300_000, seconds=600)
EMBEDDED_SECONDS = 1800  # on a slow laptop, an honest run of `plan` can take ten minutes
RUNS_AT_ONCE = 8  # for each task that is in work


@dataclass
class Runner:
    """`budget` holds the limits that the user gave. The usual ones apply to the rest."""

    judge: Judge
    budget: Budget = field(default_factory=Budget)
    jobs: int = 1

    def __post_init__(self) -> None:
        self._on_a_server, self._embedded = asyncio.Semaphore(self.jobs * RUNS_AT_ONCE), asyncio.Semaphore(1)

    def budget_of(self, entrant: Entrant) -> Budget:
        usual = replace(USUAL_BUDGET, seconds=EMBEDDED_SECONDS) if entrant.is_embedded else USUAL_BUDGET
        return replace(usual, **{name: limit for name, limit in vars(self.budget).items() if limit is not None})

    async def run(
        self, entrant: Entrant, task: Task, sample: int, listeners: Sequence[Listener] = ()
    ) -> tuple[AgentResponse, Result]:
        """No run reads or changes the user's memories or conversations. `listeners` are called from another thread."""
        is_plain = (
            len(task.answers) == 1
            and task.kind in (None, "number", "contains", "choice")
            and not (task.source or task.tool)
        )
        tally, budget = Tally(), self.budget_of(entrant)
        # The embedded model serves one at a time, and no run should be timed waiting for it.
        async with self._embedded if entrant.is_embedded else self._on_a_server:
            try:
                await (await _agent_of(entrant, budget.seconds)).execute(
                    task.asked,
                    listeners=[tally, *listeners],
                    isolated=True,
                    expected=task.answers[0] if is_plain else None,
                    budget=budget,
                )
            except UsageError:  # such as an unknown tool, which ends the experiment; a plugin's mistake is only its own
                if not (entrant.plugin and tally.response.error):
                    raise
            result = await self.grade(task, Result.of(tally.response, entrant.row, task.id, sample))
        return tally.response, result

    async def grade(self, task: Task, result: Result) -> Result:
        if not task.is_scored:
            return result
        scorer = task.kind or (scorer_for(task.answers[0]) if task.answers else "source" if task.source else "tool")
        if result.failed:
            return result.graded(Verdict(False), scorer)
        return result.graded(await grade(task, result.answer, result.sources, result.tools, self.judge), scorer)


async def _agent_of(entrant: Entrant, seconds: float | None) -> Agent:
    options: Json = entrant.options | ({"llm": entrant.llm} if entrant.llm.given_settings else {})  # a profile's client
    if not entrant.plugin:
        return entrant.kind(**options)
    try:
        return await within(seconds, lambda: entrant.kind(**options))
    except Exception as error:
        return failing_agent(entrant.row.agent, located(error))(llm=entrant.llm)
