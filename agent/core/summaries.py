"""When a conversation or a loop outgrows the model's context, its oldest messages give way to a summary of them."""

import re
from collections.abc import Sequence

from agent.core.agent import Agent
from agent.prompts import prompt
from llm.llm_response import calls_of
from llm.messages import Message, system, text_of, user
from llm.tokens import TokenCounter, estimate
from memory.sentences import sentences_of
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json, Summarised
from runtime.i18n import t
from runtime.text.chinese import script_of
from runtime.text.strings import head_and_tail, one_line

FULL = 3 / 4  # of the context: a loop that has grown past this is summarised
_NOTES = 1 / 6  # of the context: notes that are longer are written again, more briefly
_QUOTES = 2 / 3  # of the notes: the oldest quotes beyond this are then written again too

_QUOTE_MARK = "> "
_ABOUT_THE_USER_OR_A_NUMBER = re.compile(r"\b(?:i|my|we|our)\b|[我咱\d]", re.IGNORECASE)
_QUOTES_A_MESSAGE = 3  # so that a pasted document does not push out all the others
_MESSAGE_CHARACTERS, _QUOTE_CHARACTERS = 4000, 200


async def summarise(
    agent: Agent, ctx: RunContext, notes: str, messages: Sequence[Message], window: int, *, question: str
) -> str | None:
    """`notes`, with what matters of `messages` added. None if the model fails, which need not end the run.

    `question` names the prompt that asks for it. Told only to write notes, a small model copies the text.
    The older notes are written again only when they have grown too long, since every rewriting loses something.
    """

    async def condense(instruction: str, text: str, question: str) -> str:
        asked = prompt(phase, question)
        if script := script_of(text):
            asked += "\n" + prompt(phase, f"notes_in_{script}")
        task = prompt(phase, "summariser_task", text=_within(window * FULL - estimate(asked), text), question=asked)
        request = [system(prompt(phase, instruction)), user(task)]
        if (reply := await agent.llm.complete(phase, request, model=agent.model)).truncated:
            raise ModelError(t("the reply was cut off at the token limit, LLM_MAX_TOKENS"))
        return reply.text

    room = window * _NOTES
    prose, quotes = _prose_and_quotes(notes)
    with ctx.phase("summary") as phase:
        try:
            prose += "\n" + await condense("summariser", _transcript(messages), question)
            if estimate(_joined(prose, quotes)) > room:
                while estimate(_joined("", quotes)) > room * _QUOTES:
                    prose += "\n" + quotes.pop(0)
                prose = await condense("summary_shortener", prose.strip(), "summary_of_notes")
        except ModelError as error:
            phase.notice("The summary failed, so the oldest messages are left out: {reason}", reason=str(error))
            return None
        notes = _joined(_within(room, prose), quotes)  # a model that will not be brief must not fill the context
        phase.emit(Summarised(text=notes, count=len(messages)))
    return notes


def quotes_from(messages: Sequence[Message]) -> list[str]:
    """The user's own statements, as lines that the notes keep word for word.

    Code picks them. A small model loses names when it retells, and takes all or none when it is asked to pick.
    """
    quotes = []
    for text in (text_of(one)[:_MESSAGE_CHARACTERS] for one in messages if one["role"] == "user"):
        statements = [one for one in sentences_of(text) if not one.endswith(("?", "？"))]
        quotes += list(filter(_ABOUT_THE_USER_OR_A_NUMBER.search, statements))[:_QUOTES_A_MESSAGE]
    return [_QUOTE_MARK + one_line(quote, _QUOTE_CHARACTERS) for quote in quotes]


def _prose_and_quotes(notes: str) -> tuple[str, list[str]]:
    lines = notes.split("\n")
    quotes = [line for line in lines if line.startswith(_QUOTE_MARK)]
    return "\n".join(line for line in lines if not line.startswith(_QUOTE_MARK)), quotes


def _joined(prose: str, quotes: Sequence[str]) -> str:
    return "\n".join([prose, *quotes]).strip()


def _within(tokens: float, text: str) -> str:
    kept, characters = text, len(text)
    while estimate(kept) > tokens and characters:
        kept = head_and_tail(text, characters := characters * 3 // 4)
    return kept


def _transcript(messages: Sequence[Message]) -> str:
    return "\n".join(
        " ".join([f"{one['role']}:", text_of(one), *(f"{call.name} {call.arguments}" for call in calls_of(one))])
        for one in messages
    )


class LoopSummary:
    """`messages` stays whole and goes on growing. The model is sent its start, the summary and the latest steps."""

    def __init__(self, agent: Agent, ctx: RunContext, messages: list[Message], tools: Sequence[Json] = ()) -> None:
        self._agent, self._ctx, self._messages, self._tools = agent, ctx, messages, list(tools)
        self._start, self._kept_from = list(messages), len(messages)
        self._notes, self._has_a_window = "", True

    async def fitted(self) -> list[Message]:
        steps = self._step_starts()
        if self._has_a_window and len(steps) > 1:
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
        positions = range(self._kept_from, len(self._messages) if self._has_a_window else 0)
        return [index for index in positions if self._messages[index]["role"] == "assistant"]

    async def _measure(self, ctx: RunContext) -> list[Json]:
        """Where to cut, or 0. About half of the room for steps is set free, and the latest step always stays."""
        if not (window := await self._agent.llm.context_tokens(ctx)):
            return []
        counter = TokenCounter(self._agent.llm.settings)
        room = window * FULL - counter.messages(self._start) - counter.tools(self._tools)

        def size_from(index: int) -> int:
            return counter.messages(self._messages[index:])

        if size_from(self._kept_from) <= room or room < window * _NOTES:  # in the second case, no summary would fit
            return [{"cut": 0}]
        later = self._step_starts()[1:]
        return [{"cut": next((index for index in later if size_from(index) <= room / 2), later[-1]), "window": window}]
