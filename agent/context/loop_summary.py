"""When a tool loop outgrows the model's context, its earliest steps give way to notes on them."""

from collections.abc import Sequence

from agent.context.notes import FULL, NOTES, summarise
from agent.core.agent import Agent
from agent.prompts import prompt
from llm.messages import Message, text_of, user
from llm.tokens import TokenCounter
from runtime.context import RunContext
from runtime.events import Json


class LoopSummary:
    """`messages` stays whole and goes on growing. The model is sent its start, the summary and the latest steps."""

    def __init__(self, agent: Agent, ctx: RunContext, messages: list[Message], tools: Sequence[Json] = ()) -> None:
        self._agent, self._ctx, self._messages, self._tools = agent, ctx, messages, list(tools)
        self._start, self._kept_from = list(messages), len(messages)
        self._notes, self._has_a_window = "", True

    async def fitted(self) -> list[Message]:
        if self._has_a_window and len(self._step_starts()) > 1:
            found = await self._ctx.lookup("room", self._measure)  # a lookup, since it depends on the settings
            self._has_a_window = bool(found)
            if found and (cut := found[0]["cut"]):
                await self._summarise_up_to(cut, found[0]["window"])
        return self._start + self._messages[self._kept_from :] if self._notes else self._messages

    async def _summarise_up_to(self, cut: int, window: int) -> None:
        steps = self._messages[self._kept_from : cut]
        if notes := await summarise(self._agent, self._ctx, self._notes, steps, window, question="summary_of_steps"):
            *before, task = self._messages[: len(self._start)]
            self._start = [*before, user(prompt(self._ctx, "steps_summary", task=text_of(task), notes=notes))]
            self._notes, self._kept_from = notes, cut

    def _step_starts(self) -> list[int]:
        positions = range(self._kept_from, len(self._messages))
        return [index for index in positions if self._messages[index]["role"] == "assistant"]

    async def _measure(self, ctx: RunContext) -> list[Json]:
        """Where to cut, or 0. About half of the room for steps is set free, and the latest step always stays."""
        if not (window := await self._agent.llm.context_tokens(ctx)):
            return []
        counter = TokenCounter(self._agent.llm.settings)
        room = window * FULL - counter.messages(self._start) - counter.tools(self._tools)

        def size_from(index: int) -> int:
            return counter.messages(self._messages[index:])

        if size_from(self._kept_from) <= room or room < window * NOTES:  # in the second case, no summary would fit
            return [{"cut": 0}]
        later = self._step_starts()[1:]
        return [{"cut": next((index for index in later if size_from(index) <= room / 2), later[-1]), "window": window}]
