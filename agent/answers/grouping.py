"""Which replies give the same answer. Two do only if they are equal, so Virginia is not West Virginia."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.answers import formulas
from agent.answers.code import code_in, names_defined_in
from agent.answers.numbers import Quantity, expected_quantity
from agent.answers.statements import GIVES_UP, claimed, from_the_end, marked, plain
from agent.answers.verdicts import YES_OR_NO, date_in, options_in, read_number, read_option, words_of


@dataclass
class Group:
    answer: str
    members: list[int] = field(default_factory=list)  # positions among the replies


@dataclass(frozen=True)
class _Ballot:
    shown: str
    value: object  # a quantity, a date, a yes or no, or else a text
    formula: str = ""  # the whole reply, if its answer is one

    def equals(self, other: "_Ballot") -> bool:
        if isinstance(mine := self.value, Quantity) and isinstance(theirs := other.value, Quantity):
            if mine.unit and theirs.unit:
                return mine.has_a_unit_like(theirs) and mine.equals(theirs)
            return mine.value == theirs.value
        if self.formula and other.formula and mine != other.value:
            return bool(formulas.compare(self.formula, other.formula)[0])
        return mine == other.value


def group_by_answer(replies: Sequence[str], question: str) -> list[Group]:
    """The largest first, and among equals the earliest. A reply that gives no answer is in none."""
    ballots = {position: ballot for position, reply in enumerate(replies) if (ballot := _ballot_of(reply, question))}
    groups: list[Group] = []
    for position, ballot in ballots.items():
        # With every member, since a bare 5 equals both 5 km and 5 kg.
        agreeing = (group for group in groups if all(ballot.equals(ballots[one]) for one in group.members))
        if group := next(agreeing, None):
            group.members.append(position)
        else:
            groups.append(Group(ballot.shown, [position]))
    return sorted(groups, key=lambda group: -len(group.members))


def _ballot_of(reply: str, question: str) -> _Ballot | None:
    """No expected answer tells its kind here, so the reply's own words have to."""
    text = plain(reply)
    stated = marked(text)
    if not stated and names_defined_in(code := code_in(reply)):
        return _Ballot(code.strip(), code.strip())
    sentence = (stated or next(iter(from_the_end(text)), "")).rstrip(".")
    if not sentence or (GIVES_UP.search(sentence) and not claimed(sentence)):
        return None
    if len(options := options_in(question)) > 1 and (letter := read_option(text, options)):
        return _Ballot(letter, letter)
    if (says_yes := YES_OR_NO.get(opening := words_of(re.split("[,.!。]", stated or text)[0]))) is not None:
        return _Ballot(opening, says_yes)
    if re.search(r"\d{4}", sentence) and (day := date_in(sentence, fuzzy=False)):
        return _Ballot(sentence, day)
    if number := expected_quantity(sentence) or _number_in(sentence, question):
        return _Ballot(number.written, number)
    if formulas.is_a_formula(sentence):
        return _Ballot(sentence, sentence, formula=reply)
    return _Ballot(sentence, re.sub(r"^(?:the|an?) ", "", words_of(sentence)) or sentence)


def _number_in(sentence: str, question: str) -> Quantity | None:
    """That of "She needs 5 litres". In March 5, Apollo 11, 3月5日 and 2x + 1, a number is only a part of the answer."""
    result = sentence.rpartition("=")[2]
    is_a_part = re.search(r"[A-Z]\w*[ -]?\d|\d\w* (?:of )?[A-Z][a-z]|[第月年]\d|\d ?[a-z]?[+^√π]|[a-z] ?[+^]", result)
    return read_number(sentence, question) if re.search(r"\d", result) and not is_a_part else None
