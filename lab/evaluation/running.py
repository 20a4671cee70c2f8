"""Running one agent on one task and grading it, in such a way that an agent that fails or loops fails alone."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from agent.answers.verdicts import Verdict, scorer_for
from agent.context.earlier_turns import seen_in, with_earlier_turns
from agent.core.budget import Budget
from agent.core.response import AgentResponse, Tally
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant
from lab.evaluation.stage import Stage, stage_for
from lab.scoring.checks import Outcome
from lab.scoring.customer import User
from lab.scoring.grading import grade
from lab.scoring.helper import Helper
from lab.scoring.task import Task
from llm.messages import Message, assistant, user
from runtime.errors import ModelError, SetUpError, UsageError
from runtime.events import PUBLIC, Event, Listener, ToolResult
from runtime.i18n import t
from tools.world import changes

USUAL_BUDGET = Budget(calls=50, tokens=300_000, seconds=600)
EMBEDDED_SECONDS = 1800  # on a slow laptop, an honest run of `plan` can take ten minutes
RUNS_AT_ONCE = 8  # for each task that is in work


@dataclass
class _Talk:
    messages: list[Message] = field(default_factory=list)
    responses: list[AgentResponse] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)  # of what the tools have read
    problem: str = ""  # with the model that plays the user

    def __call__(self, event: Event) -> None:
        if isinstance(event, ToolResult) and event.source not in ("", PUBLIC):
            self.sources.add(event.source)


@dataclass
class Runner:
    """`budget` holds the limits that the user gave. The usual ones apply to the rest."""

    judge: Helper
    budget: Budget = field(default_factory=Budget)
    jobs: int = 1
    player: Helper | None = None  # of a simulated user; by default the judge's model

    def __post_init__(self) -> None:
        self._on_a_server, self._embedded = asyncio.Semaphore(self.jobs * RUNS_AT_ONCE), asyncio.Semaphore(1)

    def budget_of(self, entrant: Entrant) -> Budget:
        usual = replace(USUAL_BUDGET, seconds=EMBEDDED_SECONDS) if entrant.is_embedded else USUAL_BUDGET
        return replace(usual, **{name: limit for name, limit in vars(self.budget).items() if limit is not None})

    def helpers_of(self, tasks: Sequence[Task]) -> tuple[str, str]:
        """The models that judge these tasks and that play their user. Each is empty if none is needed."""
        needed = any(task.has_a_judge for task in tasks), any(task.is_simulated for task in tasks)
        judge, player = (
            one.model or one.llm.model_for("llm") or "?" for one in (self.judge, self.player or self.judge)
        )
        return judge * needed[0], player * needed[1]

    async def run(
        self, entrant: Entrant, task: Task, sample: int, listeners: Sequence[Listener] = ()
    ) -> tuple[AgentResponse, Result]:
        """No run reads or changes the user's memories or conversations. `listeners` are called from another thread."""
        player = replace(self.player or self.judge)
        # The embedded model serves one at a time, and no run should be timed waiting for it.
        waiting = self._embedded if entrant.is_embedded else self._on_a_server
        async with waiting, stage_for(entrant, task, self.budget_of(entrant).seconds) as stage:
            at_first = stage.state()
            talk = await self._talk(entrant, task, stage, User(task, player), listeners)
            responses = talk.responses or [AgentResponse(stop_reason="error")]
            results = [Result.of(one, entrant.row, task.id, sample) for one in responses]
            result = results[0]
            if talk.responses and (task.turns or task.customer):
                turns = zip(results, talk.messages[::2], strict=True)
                result = Result.of_turns([replace(one, asked=said["content"]) for one, said in turns])
            result = replace(result, user=player.spent, changes=list(changes(at_first, state := stage.state())))
            if talk.problem:  # no fault of the agent's. It counts as failed, so that the next evaluation tries again
                return responses[-1], replace(result, failed=True, answer=talk.problem, scorer=_scorer_of(task))
            calls = [asdict(use) for response in responses for use in response.tool_calls]
            world = stage.agent.opened and stage.agent.opened.world
            live = Outcome(None, calls, result.sources, talk.messages, at_first, state, world)
            return responses[-1], await self.grade(task, result, live)

    async def _talk(
        self, entrant: Entrant, task: Task, stage: Stage, other_side: User, listeners: Sequence[Listener]
    ) -> _Talk:
        talk = _Talk()
        while True:
            try:
                if not (message := await other_side.next_message(talk.messages)):
                    return talk
            except SetUpError:
                raise
            except ModelError as error:
                return replace(talk, problem=t("The model that plays the user failed: {reason}", reason=error))
            as_text, tally = bool(talk.messages) and not hasattr(stage.agent, "conversation"), Tally()
            try:
                await stage.agent.execute(
                    with_earlier_turns(talk.messages, message) if as_text else message,
                    listeners=[tally, talk, *listeners],
                    isolated=stage.isolated,
                    approver=other_side.approver,
                    expected=task.answers[0] if task.is_plain else None,
                    budget=self.budget_of(entrant),
                    today=stage.today,
                    seen=seen_in(talk.messages, message, sorted(talk.sources)) if talk.messages else None,
                )
            except UsageError:  # such as an unknown tool, which ends the experiment; a plugin's is only its own
                if not (entrant.plugin and tally.response.error):
                    raise
            talk.responses.append(tally.response)
            talk.messages += [user(message), assistant(tally.response.answer)]
            if task.is_simulated and not tally.response.ok:
                return talk

    async def grade(self, task: Task, result: Result, live: Outcome | None = None) -> Result:
        """A task with turns is right if each of its turns is, and its own checks pass too.

        Only `live`, straight after its run, can a task be graded that looks at the state.
        """
        judge = replace(self.judge)
        return replace(await _graded(task, result, live, judge), judge=judge.spent)


async def _graded(task: Task, result: Result, live: Outcome | None, judge: Helper) -> Result:
    if not task.is_scored:
        return result
    outcome = live or Outcome(None, result.calls, result.sources, _messages_of(result))
    verdict, checks = await grade(task, replace(outcome, reply=None if result.failed else result.answer), judge)
    turns = list(result.turns)
    for index, turn in enumerate(task.turns):
        its, talk_so_far = turns[index], outcome.messages[: 2 * index + 2]
        its_outcome = replace(outcome, calls=its.calls, sources=its.sources, messages=talk_so_far)
        turns[index] = its = await _graded(turn, its, its_outcome, judge)
        if verdict.correct and its.scorer and not its.correct:
            reason = t("Turn {number}: {reason}", number=index + 1, reason=its.reason or its.extracted or "?")
            verdict = Verdict(None if its.unscored else False, reason=reason)
    return replace(result, turns=turns).graded(verdict, _scorer_of(task), checks)


def _messages_of(result: Result) -> list[Message]:
    return [message for turn in result.turns for message in (user(turn.asked), assistant(turn.answer))]


def _scorer_of(task: Task) -> str:
    if task.kind or task.answers:
        return task.kind or scorer_for(task.answers[0])
    return "source" if task.source else "tool" if task.tool else "judge" if task.has_a_judge else "checks"
