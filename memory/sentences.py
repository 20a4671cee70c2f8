"""The user's words as numbered sentences. A model that picks a number cannot misquote."""

import re

from memory.evidence import MAX_QUOTE_CHARACTERS, MIN_QUOTE_WORDS, count_words
from memory.records import Proposal
from runtime.text.strings import SENTENCE_END, head_and_tail, one_line

_SHOWN_CHARACTERS = 4000
# "I live in Oslo and I am a nurse" is two, or the quote for the job would still name the city after a move.
_NEXT_STATEMENT = r"(?<=[,;])\s+(?=(?:(?:and|but) )?(?:I|my)\b)|\s+(?=(?:and|but) (?:I|my)\b)|(?<=[，；])(?=我)"
_BOUNDARY = re.compile(f"{SENTENCE_END.pattern}|{_NEXT_STATEMENT}")


def sentences_of(text: str) -> list[str]:
    """Each is an exact part of `text`. One that is too short to be evidence, such as "Sorry,", joins its neighbour."""
    starts = [0]
    for boundary in _BOUNDARY.finditer(text):
        before, after = text[starts[-1] : boundary.start()], text[boundary.end() :][:MAX_QUOTE_CHARACTERS]
        if min(count_words(before), count_words(after)) >= MIN_QUOTE_WORDS:
            starts.append(boundary.end())
    return [text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def numbered(text: str) -> str:
    lines = [f"{number}. {one_line(one, _SHOWN_CHARACTERS)}" for number, one in enumerate(sentences_of(text), 1)]
    return head_and_tail("\n".join(lines), _SHOWN_CHARACTERS)


def with_its_quote(proposal: Proposal, text: str) -> Proposal:
    """The sentence in place of its number. Evidence that is no such number is left to be checked as a quote."""
    by_number = {str(number): sentence for number, sentence in enumerate(sentences_of(text), 1)}
    if proposal.evidence not in by_number:
        return proposal
    # A snapshot is a tool's result. Filed as one, what the user says would never replace an older value.
    kind = "fact" if proposal.source_type == "snapshot" else proposal.source_type
    return proposal.model_copy(update={"evidence": by_number[proposal.evidence], "source_type": kind})
