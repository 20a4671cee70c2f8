"""Running one agent on one task and grading it, in such a way that an agent that fails or loops fails alone."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.answers.verdicts import Verdict, scorer_for
from agent.core.agent import Agent
from agent.core.budget import Budget
from agent.core.response import AgentResponse, Tally
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant
from lab.evaluation.stage import message_for, stage_for
from lab.projects.plugins import failing_agent
from lab.scoring.grading import Judge, grade
from lab.scoring.task import Task
from runtime.errors import UsageError, located
from runtime.events import Json, Listener
from runtime.i18n import t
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
        budget, responses = self.budget_of(entrant), list[AgentResponse]()
        # The embedded model serves one at a time, and no run should be timed waiting for it.
        async with self._embedded if entrant.is_embedded else self._on_a_server, stage_for(entrant, task) as stage:
            agent = await _agent_of(entrant, stage.options, budget.seconds)
            for _ in task.messages:
                tally = Tally()
                try:
                    await agent.execute(
                        message_for(agent, task.messages, responses),
                        listeners=[tally, *listeners],
                        isolated=stage.isolated,
                        expected=task.answers[0] if task.is_plain else None,
                        budget=budget,
                        today=stage.today,
                    )
                except UsageError:  # such as an unknown tool, which ends the experiment; a plugin's is only its own
                    if not (entrant.plugin and tally.response.error):
                        raise
                responses.append(tally.response)
            turns = [Result.of(response, entrant.row, task.id, sample) for response in responses]
            return responses[-1], await self.grade(task, Result.of_turns(turns) if task.turns else turns[0])

    async def grade(self, task: Task, result: Result) -> Result:
        """A task with turns is right if each of its turns is, and its own checks pass too."""
        if not task.is_scored:
            return result
        reply = None if result.failed else result.answer
        verdict, checks = await grade(task, reply, result.sources, result.calls, self.judge)
        turns = [await self.grade(turn, its) for turn, its in zip(task.turns, result.turns, strict=True)]
        for number, turn in enumerate(turns, 1):
            if verdict.correct and turn.scorer and not turn.correct:
                reason = t("Turn {number}: {reason}", number=number, reason=turn.reason or turn.extracted or "?")
                verdict = Verdict(None if turn.unscored else False, reason=reason)
        return replace(result, turns=turns).graded(verdict, _scorer_of(task), checks)


def _scorer_of(task: Task) -> str:
    if task.kind or task.answers:
        return task.kind or scorer_for(task.answers[0])
    return "source" if task.source else "tool" if task.tool else "judge" if task.has_a_judge else "checks"


async def _agent_of(entrant: Entrant, options: Json, seconds: float | None) -> Agent:
    if not entrant.plugin:
        return entrant.kind(**options)
    try:
        return await within(seconds, lambda: entrant.kind(**options))
    except Exception as error:
        return failing_agent(entrant.row.agent, located(error))(llm=entrant.llm)
