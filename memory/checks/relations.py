"""Whose attribute it is, when a model has used a word such as "wife" as the attribute."""

import re
from dataclasses import replace
from typing import TypeVar

from memory.checks import wording
from memory.checks.wording import plain
from memory.records import Statement

Stored = TypeVar("Stored", bound=Statement)

_KINDS_OF_RELATION = "spouse|sibling|family|relative|relation(?:ship)?|member|pet|user's|my|配偶|家人|亲属|关系|宠物"
_IN_CHINESE = {"home": "住处", "employer": "工作单位", "job": "职业"}
_ONLY_LINKS = re.compile(r"(?:\b(?:is|was|are|an?|the|now|actually)\b|'s|[\s,:]|是|现在|的|一[个名位只])*")


def labels_for(subject: str, attribute: str, value: str, sentence: str) -> tuple[str, str]:
    """The subject and the attribute, with the relation in only one of them.

    "My wife is Anna" tells who the user's wife is. "My sister lives in Tainan" tells the sister's home.
    """
    person = wording.subject_key(subject)
    if not (attribute and (relation := wording.RELATION.match(person))):
        return subject, attribute
    name, said = plain(attribute).replace("_", " "), plain(sentence).rpartition(plain(value) or "\0")[0]
    between = said.rpartition(person)[2]
    own = re.sub(rf"(?<![a-z])(?:{re.escape(person)}|{re.escape(relation[0])})(?:'s|s|的)?(?![a-z])", "", name).strip()
    if not re.sub(rf"{_KINDS_OF_RELATION}|\s", "", own) and _names_them(person, value, sentence):
        return "user", person
    if own:  # "wife's name" becomes "name"
        return subject, attribute if own == name else own
    known = wording.attribute_key("", between)
    verb = "" if person not in said or _ONLY_LINKS.fullmatch(between) else between.strip(" ,:的")
    return subject, (known if name.isascii() else _IN_CHINESE.get(known)) or verb


def _names_them(person: str, value: str, sentence: str) -> bool:
    """A later name replaces this one, so "My wife is pregnant" must not count."""
    who, name, said = re.escape(person), re.escape(plain(value)), plain(sentence)
    if re.search(rf"{who}(?: is|'s| was|,)? ?(?:called|named|的?名字[叫是]|名?叫做?) ?{name}", said):
        return True
    is_said = re.search(rf"{who}(?: is| was|'s|,)?(?: now| actually)? {name}|{name} is (?:my|our) {who}(?!'s)", said)
    return bool(is_said) and value[:1].isupper()


def mended(statement: Stored) -> Stored:
    """With the labels that it would get today. A text that someone has written by hand is left alone."""
    old = statement.subject, statement.attribute, statement.value
    subject, attribute = labels_for(*old, statement.evidence)
    if statement.text != as_sentence(*old):
        return statement
    return replace(statement, subject=subject, attribute=attribute, text=as_sentence(subject, attribute, old[2]))


def as_sentence(subject: str, attribute: str, value: str) -> str:
    owner = "" if subject == "user" else subject
    if re.search("[\u3400-\u9fff]", attribute):
        return f"{owner}{'的' if owner else ''}{attribute}：{value}"
    label = f"{owner}'s {attribute}" if owner and attribute else owner or attribute
    return f"{label.replace('_', ' ')}: {value}".removeprefix(": ")
