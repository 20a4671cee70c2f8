"""Tree of Thoughts (Yao et al., 2023): propose next steps, value them, follow the best few, back up from dead ends.

The search knows nothing of any one task. What a step is, and when one is a solution, is up to the task's `Rules`.

Good at: puzzles where an early step may lead nowhere, which a model that writes from left to right cannot take back.

Bad at: tasks that one chain of thought can solve, as it costs ten times as much or more. Without a checker, the search
is only as good as the model's opinion of its own steps.
"""

from dataclasses import dataclass, field, replace
from random import Random

from agent.checks.outside_check import CheckedAgent
from agent.core.options import NOT_AN_OPTION, count_of
from agent.core.response import Answer
from agent.parts.number_puzzle import NumberPuzzle
from agent.parts.thoughts import Rules, Thought, lines_of, rate, runs_on
from runtime.context import RunContext
from runtime.events import Branched, Searched
from runtime.i18n import t
from runtime.threads import all_of


@dataclass(kw_only=True)
class TreeAgent(CheckedAgent):
    name = "tree"

    breadth: int = count_of(3)  # thoughts that are followed at one time
    depth: int = count_of(4)  # steps in one path
    proposals: int = count_of(8)  # next steps that are asked for from one thought
    max_expansions: int = 20  # thoughts that are followed in all
    at_random: bool = False  # the same search with no model, which shows what the model adds
    rules: Rules | None = field(default=None, metadata=NOT_AN_OPTION)

    def rules_for(self, task: str) -> Rules:
        return self.rules or NumberPuzzle.found_in(task) or Rules()

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        rules, root, expansions = self.rules_for(task), Thought(), 0
        solution: Thought | None = None

        while not solution and expansions < self.max_expansions:
            kept = self._best_few(root)[: self.max_expansions - expansions]
            expansions += len(kept)

            await all_of(self._expand(ctx, task, rules, thought) for thought in kept)
            solutions = [child for thought in kept for child in thought.children if child.is_solution]
            solution = max(solutions, key=lambda one: one.worth, default=None)

        ctx.emit(Searched(tree=root.to_json(), solution=solution.path if solution else []))
        if solution:
            return Answer(rules.answer(solution))
        return Answer(t("No solution was found. Raise max_expansions or depth, with --option."), "step_limit")

    def _best_few(self, root: Thought) -> list[Thought]:
        """Of the deepest level that has hopeful thoughts left. When a level has no more, the search so backs up.

        A model often rules out a good thought. So when nothing hopeful is left, the earliest of those get their turn.
        """
        waiting = [one for one in root.descendants() if one.can_be_followed and one.depth < self.depth] or [root]
        hopeful = [one.depth for one in waiting if one.worth]
        level = max(hopeful) if hopeful else min(one.depth for one in waiting)
        kept = [one for one in waiting if one.depth == level and (one.worth or not hopeful)]
        return sorted(kept, key=lambda one: -one.worth)[: self.breadth]

    async def _expand(self, ctx: RunContext, task: str, rules: Rules, thought: Thought) -> None:
        thought.is_expanded = True
        with ctx.phase("expansion", " | ".join(thought.path)) as phase:
            # Propose. The rules refuse a step that is not allowed, and may know at once whether it is a solution.
            steps = (await self._propose(phase, task, rules, thought))[: self.proposals]
            children = thought.grow([rules.follow(thought, step) for step in steps])
            for child in (child for child in children if child.is_final and self.has_check):
                child.settle((await self.check_outside(phase, rules.answer(child))).passed)

            # Value what is still open.
            if (undecided := [child for child in children if not child.verdict]) and not thought.has_solution:
                rate(undecided, "" if self.at_random else await self._value(phase, task, rules, undecided))
            phase.emit(Branched(thoughts=[child.to_json() for child in children]))

    async def _propose(self, ctx: RunContext, task: str, rules: Rules, thought: Thought) -> list[str]:
        if self.at_random:
            steps = rules.allowed_steps(thought)
            return Random(task + ctx.place).sample(steps, len(steps))  # seeded, so that the run can be replayed
        # A small model may go on with a list until the token limit. Twice the lines leave room for blank ones.
        ctx = replace(ctx, is_enough=lambda reply: reply.count("\n") > 2 * self.proposals)
        return lines_of((await self.ask(ctx, "llm", rules.proposal_request(ctx, task, thought, self.proposals))).text)

    async def _value(self, ctx: RunContext, task: str, rules: Rules, thoughts: list[Thought]) -> str:
        ctx = replace(ctx, is_enough=lambda reply: runs_on(reply, len(thoughts)))
        return (await self.ask(ctx, "llm", rules.value_request(ctx, task, thoughts))).text
