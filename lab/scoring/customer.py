"""The user's side of a scenario: the next message, and the answer to a question of approval."""

from collections.abc import Sequence

from lab.scoring.checks import is_one_of
from lab.scoring.helper import Helper
from lab.scoring.task import PROMPTS, Call, Customer, Task
from llm.messages import Message, assistant, system, text_of, user
from runtime.context import Approver
from runtime.errors import ModelError
from runtime.events import Choice, Question
from runtime.i18n import t
from tools.approval import EVERY_TOOL

END = "[END]"


class User:
    def __init__(self, task: Task, player: Helper) -> None:
        self._task, self._player, self._has_left = task, player, False

    async def next_message(self, talk: Sequence[Message]) -> str | None:
        """None when the talk is over."""
        turns, customer = len(talk) // 2, self._task.customer
        if not (customer and self._task.is_simulated):
            return next(iter(self._task.messages[turns:]), None)
        if self._has_left or turns == customer.max_turns:
            return None
        message, end, _ = (await self._played(customer, talk)).partition(END)
        self._has_left = bool(end)  # words in front of the end may be a last yes, so they are still sent
        if not (talk or message.strip()):
            raise ModelError(t("It ended the talk before it had said anything."))
        return message.strip() or None

    async def _played(self, customer: Customer, talk: Sequence[Message]) -> str:
        """To the model that plays the user, the roles are the other way round."""
        ctx, facts = self._player.context(), "\n".join(f"- {fact}" for fact in customer.facts) or "-"
        role = system(ctx.prompt(PROMPTS / "customer.md", goal=customer.goal, facts=facts, end=END))
        turned = [(assistant if one["role"] == "user" else user)(text_of(one)) for one in talk]
        messages = [role, user("How can I help you?"), *turned]
        return (await self._player.llm.complete(ctx, messages, model=self._player.model)).text

    @property
    def approver(self) -> Approver | None:
        async def answer(question: Question) -> Choice:
            approves = self._task.approves
            is_wanted = Call(name=EVERY_TOOL) in approves or is_one_of(approves, question.tool, question.arguments)
            return "yes" if is_wanted else "no"

        return answer if "approves" in self._task.model_fields_set else None
