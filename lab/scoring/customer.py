"""The user's side of a scenario: the next message, and the answer to a question of approval."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from lab.scoring.checks import is_one_of
from lab.scoring.helper import Helper
from lab.scoring.task import PROMPTS, Call, Customer, Task
from llm.messages import Message, assistant, system, text_of, user
from runtime.context import Approver
from runtime.events import Choice, Question
from runtime.text.chinese import script_of
from tools.approval import EVERY_TOOL


class Progress(BaseModel):
    stands: Literal["needs_to_reply", "goal_reached", "refused", "nothing_left"]


class User:
    def __init__(self, task: Task, player: Helper) -> None:
        self._task, self._player = task, player

    async def next_message(self, talk: Sequence[Message]) -> str | None:
        """None when the talk is over."""
        turns, customer = len(talk) // 2, self._task.customer
        if not (customer and self._task.is_simulated):
            return next(iter(self._task.messages[turns:]), None)
        if turns == customer.max_turns or (talk and await self._is_done(customer, talk)):
            return None
        return await self._played(customer, talk)

    async def _is_done(self, customer: Customer, talk: Sequence[Message]) -> bool:
        """A question of its own, since a small model that plays a part never leaves it."""
        ctx, llm = self._player.context(), self._player.llm
        lines = "\n".join(f"{'Customer' if one['role'] == 'user' else 'Assistant'}: {text_of(one)}" for one in talk)
        question = user(ctx.prompt(PROMPTS / "customers_progress.md", goal=customer.goal, talk=lines))
        return (await llm.structured(ctx, [question], Progress, model=self._player.model)).stands != "needs_to_reply"

    async def _played(self, customer: Customer, talk: Sequence[Message]) -> str:
        """The first message is written without the facts, so it cannot give them away before they are asked for."""
        ctx, facts = self._player.context(), "\n".join(f"- {fact}" for fact in customer.facts) or "-"
        script = script_of(customer.goal)
        language = ctx.prompt(PROMPTS / f"customer_{script}.md") if script else ""
        if talk:  # to the model that plays the user, the roles are the other way round
            role = ctx.prompt(PROMPTS / "customer.md", goal=customer.goal, facts=facts)
            turned = [(assistant if one["role"] == "user" else user)(text_of(one)) for one in talk]
            messages = [system(f"{role}\n\n{language}".strip()), user("How can I help you?"), *turned]
        else:
            messages = [user(f"{ctx.prompt(PROMPTS / 'customer_begins.md', goal=customer.goal)}\n\n{language}".strip())]
        return (await self._player.llm.complete(ctx, messages, model=self._player.model)).text.strip()

    @property
    def approver(self) -> Approver | None:
        async def answer(question: Question) -> Choice:
            approves = self._task.approves
            is_wanted = Call(name=EVERY_TOOL) in approves or is_one_of(approves, question.tool, question.arguments)
            return "yes" if is_wanted else "no"

        return answer if "approves" in self._task.model_fields_set else None
