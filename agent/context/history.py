"""Which of a conversation's exchanges are sent as they are, and which are due to be summarised."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from agent.context.notes import quotes_from
from agent.prompts.today import with_note
from llm.llm_client import LLMClient
from llm.messages import Message, text_of
from llm.tokens import TokenCounter
from runtime import clock
from runtime.context import RunContext
from runtime.events import Json, Retrieved
from runtime.text.strings import head_and_tail

ASSUMED_WINDOW = 32_000  # tokens, when the model's context is not known
MAX_PIECES = 4  # that are summarised in one turn, each of half the context


@dataclass(frozen=True)
class Exchange:
    id: int
    messages: list[Message]
    passages: list[Json]
    created_at: str

    def as_sent(self, ctx: RunContext) -> list[Message]:
        """With its own day's date, so that "tomorrow" keeps its meaning and the server's cache still fits."""
        asked, day = self.messages[0], clock.local_date(self.created_at)
        return [with_note(ctx, asked, ctx.today if day == clock.today() else day, text_of(asked)), *self.messages[1:]]


class Split:
    """When the history no longer fits, over half of it is summarised at once, so that most turns need no summary."""

    def __init__(self, notes: str, newest_first: Iterable[Exchange], llm: LLMClient, window: int | None) -> None:
        self._notes, self._window = notes, window or ASSUMED_WINDOW
        counter = TokenCounter(llm.settings)
        self._count, room = counter.messages, self._window // 2 - counter.text(notes)
        waiting: list[Exchange] = []
        used, self._has_more = [0], False
        for exchange in newest_first:
            if used[-1] > room * (MAX_PIECES + 1):
                self._has_more = True
                break
            if not waiting and self._count(exchange.messages) > room:
                exchange = replace(exchange, messages=_gist(exchange.messages, room))
            waiting.append(exchange)
            used.append(used[-1] + self._count(exchange.messages))
        kept = len(waiting) if used[-1] <= room else max(1, sum(size <= room / 3 for size in used[1:]))
        self._kept, self._due = waiting[:kept][::-1], waiting[kept:][::-1]

    def latest(self, ctx: RunContext, *, dated: bool) -> list[Message]:
        if passages := [passage for exchange in self._kept for passage in exchange.passages]:
            ctx.emit(Retrieved(items=passages))  # the model can still see them, so it can still cite them
        return [
            message for exchange in self._kept for message in (exchange.as_sent(ctx) if dated else exchange.messages)
        ]

    def earlier(self, ctx: RunContext) -> list[Json]:
        """The notes so far, and what is to be added to them, in pieces that fit the context."""
        if self._has_more:
            ctx.notice("The start of the conversation no longer fits the model's context, and is left out.")
        pieces: list[Json] = []
        for exchange in self._due:
            words = words_only(exchange.messages)
            if not pieces or self._count(pieces[-1]["messages"] + words) > self._window // 2:
                pieces.append({"messages": []})
            pieces[-1] = {"messages": pieces[-1]["messages"] + words, "through": exchange.id}
        pieces = [piece | {"quotes": quotes_from(piece["messages"])} for piece in pieces]
        return [{"notes": self._notes, "due": pieces, "window": self._window}] if self._notes or pieces else []


def words_only(history: list[Message]) -> list[Message]:
    """What the user asked and was answered, without the tool calls in between."""
    return [message for message in history if message["role"] != "tool" and not message.get("tool_calls")]


def _gist(exchange: list[Message], room: int) -> list[Message]:
    """The question and answer alone. Without the very last exchange, a follow-up would make no sense."""
    characters = max(room // 6, 100)  # each of the two, at up to two tokens a character, with room to spare
    ends = exchange[0], exchange[-1]
    return [{"role": message["role"], "content": head_and_tail(text_of(message), characters)} for message in ends]
