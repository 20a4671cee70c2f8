"""Which replies give the same answer. Two do if the scorer, told to expect the one, would accept the other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.answers.code import code_in, names_defined_in
from agent.answers.kinds import options_in, read_number, read_option, read_yes_or_no, verdict_on
from agent.answers.numbers import in_digits, quantities
from agent.answers.statements import from_the_end, marked, plain


@dataclass
class Group:
    answer: str
    members: list[int] = field(default_factory=list)  # positions among the replies


def group_by_answer(replies: Sequence[str], question: str) -> list[Group]:
    """The largest first, and among equals the earliest. A reply in which no answer is found is in none."""
    groups: list[Group] = []
    for position, reply in enumerate(replies):
        if not (answer := answer_in(reply, question)):
            continue
        agreeing = (
            group
            for group in groups
            if group.answer == answer
            or verdict_on(reply, group.answer, question=question).correct
            or verdict_on(replies[group.members[0]], answer, question=question).correct
        )
        if group := next(agreeing, None):
            group.members.append(position)
        else:
            groups.append(Group(answer, [position]))
    return sorted(groups, key=lambda group: -len(group.members))


def answer_in(reply: str, question: str) -> str:
    """No expected answer tells its kind here, so the reply's own words have to."""
    text = plain(reply)
    stated = marked(text)
    if not stated and names_defined_in(code := code_in(reply)):
        return code.strip()
    if len(options := options_in(question)) > 1 and (letter := read_option(text, options)):
        return letter
    sentence = stated or next(iter(from_the_end(text)), "")
    opens_with_yes_or_no = re.match(r"\W*(?:yes|no|true|false|是的?|不是?|对|否)(?:[,.!。]|$)", stated or text, re.I)
    if opens_with_yes_or_no and (said := read_yes_or_no(text)):
        return said
    numbers = quantities(sentence.rpartition("=")[2]) or quantities(in_digits(sentence))
    is_a_number = len(numbers) == 1 if stated else bool(numbers)  # "5 May 1990" is a text
    return number.written if is_a_number and (number := read_number(reply, question)) else sentence.rstrip(".")
