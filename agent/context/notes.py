"""Writing notes on the oldest messages of a conversation or a loop, which then stand in for them."""

import re
from collections.abc import Sequence

from agent.core.agent import Agent
from agent.prompts import prompt
from llm.llm_response import calls_of
from llm.messages import Message, system, text_of, user
from llm.tokens import estimate
from memory.sentences import sentences_of
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Summarised
from runtime.i18n import t
from runtime.text.chinese import script_of
from runtime.text.strings import head_and_tail, one_line

FULL = 3 / 4  # of the context: a loop that has grown past this is summarised
NOTES = 1 / 6  # of the context: notes that are longer are written again, more briefly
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

    room = window * NOTES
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
