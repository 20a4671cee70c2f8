"""Self-consistency (Wang et al., 2022): solve the task several times at random, and take the commonest answer.

Wrong reasoning goes wrong in many different ways, while right reasoning always ends in the same place.

Good at: tasks with one short answer, on which the model is right more often than it makes any one mistake.

Bad at: a mistake that the model nearly always makes, and long answers, which are never the same twice. It costs
several times as much as the agent that it wraps.
"""

from dataclasses import dataclass, replace

from agent.answers.grouping import group_by_answer
from agent.core.agent import Agent
from agent.core.options import count_of
from agent.core.response import Answer
from agent.prompts import prompt
from agent.registry import BASELINE, agent_class
from runtime.context import RunContext
from runtime.errors import ModelError, UsageError
from runtime.events import Tallied
from runtime.i18n import t
from runtime.text.chinese import script_of
from runtime.threads import all_of, in_thread

SAMPLING_TEMPERATURE = 0.7  # the paper's. At 0, every sample would be the same


@dataclass(kw_only=True)
class VoteAgent(Agent):
    name = "vote"

    samples: int = count_of(7)
    voter: str = BASELINE  # the agent that gives each sample

    def __post_init__(self) -> None:
        super().__post_init__()
        if issubclass(agent_class(self.voter), VoteAgent):
            raise UsageError(t("The voter must be another agent, such as direct or react."))

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        if (mark := prompt(ctx, f"mark_answer_{script_of(task) or 'en'}")) not in task and "```" not in task:
            task = f"{task}\n\n{mark}"  # whole sentences are never the same twice
        answers: dict[int, Answer] = {}  # by the sample's number

        async def cast(number: int) -> None:
            answers[number] = await self._sample(ctx, task)
            ctx.emit(await self._count(dict(answers), task))

        lead = 0
        while lead <= (left := self.samples - len(answers)) and left:
            # At once, as many samples as could settle the vote. The lead is safe when the rest cannot catch up.
            await all_of([cast(len(answers) + 1 + n) for n in range((left - lead) // 2 + 1)])
            tally = await self._count(answers, task)
            first, second, *_ = [len(vote["samples"]) for vote in tally.votes] + [0, 0]
            lead = first - second

        ctx.emit(replace(tally, is_final=True))
        winners = tally.votes[0]["samples"][:1] if tally.votes else answers
        best = max((answers[number] for number in winners), key=lambda one: (one.is_whole, one.text))
        if best.stop_reason == "error":
            raise ModelError(best.text)
        return best

    async def _sample(self, ctx: RunContext, task: str) -> Answer:
        """A sample sees nothing of the others. One that fails only loses its vote."""
        with ctx.phase("sample") as phase:
            temperature = SAMPLING_TEMPERATURE if phase.temperature is None else phase.temperature
            try:
                return await self._new_voter().solve(replace(phase.apart(), temperature=temperature), task)
            except ModelError as error:
                phase.notice("This sample failed: {reason}", reason=str(error))
                return Answer(str(error), "error")

    async def _count(self, answers: dict[int, Answer], task: str) -> Tallied:
        texts = [one.text if (one := answers.get(n)) and one.is_whole else "" for n in range(max(answers) + 1)]
        groups = await in_thread(lambda: group_by_answer(texts, task))
        votes = [{"answer": group.answer, "samples": group.members} for group in groups]
        return Tallied(votes=votes, taken=len(answers), allowed=self.samples, is_final=False)

    def _new_voter(self) -> Agent:
        shared = {name: getattr(self, name) for name in Agent.option_names() if getattr(self, name) is not None}
        return agent_class(self.voter)(llm=self.llm, tools=self.tools, **shared)
