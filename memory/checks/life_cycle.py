"""Whether a new statement repeats a memory, replaces one, or stands beside the others."""

import re

from memory.checks import wording
from memory.checks.wording import content_terms, plain
from memory.records import PERSONAL, Statement

_MY_X_IS = re.compile(
    r"\s*(?:my ([\w' -]{1,40}?) is |我的(\w{1,12}?)(?<!不)是)(?:now |现在)?([^\n]{1,80}?)[.。!！]?\s*", re.I
)


def stated_fact(text: str) -> tuple[str, str] | None:
    """The attribute and the value, if `text` is one plain sentence such as "My city is Bergen" or "I live in Bergen".

    The value may be empty. A sentence with a condition, a denial or a second clause gives None.
    """
    if len(list(filter(str.strip, wording.CLAUSE_END.split(plain(text))))) > 1 or wording.NEGATION.search(plain(text)):
        return None
    if (found := _MY_X_IS.fullmatch(text)) and wording.attribute_key(attribute := found[1] or found[2]):
        return None if wording.SOMEONE_ELSE.search(plain(text)) else (attribute, found[3])
    return ("", "") if wording.attribute_in(text) else None


def slot_of(statement: Statement) -> str:
    """What a fact or preference is about, however it was worded. Empty if several values can be true at once."""
    if statement.source_type not in PERSONAL or _is_negative(statement):
        return ""
    quote, value = plain(statement.evidence), plain(statement.value)
    if value and value in quote:
        return wording.attribute_key(statement.attribute, wording.CLAUSE_END.split(quote.rpartition(value)[0])[-1])
    return wording.attribute_key(statement.attribute) if statement.attribute else wording.attribute_in(quote)


def subject_of(statement: Statement) -> str:
    """Only facts and preferences have one that matters."""
    if statement.source_type not in PERSONAL:
        return ""
    other = None if statement.subject else wording.SOMEONE_ELSE.search(plain(statement.text))
    return wording.subject_key(other[1] or other[2] if other else statement.subject)


def fingerprint(statement: Statement) -> str:
    """Equal for exact repeats. The same snapshot on another day is news."""
    day = statement.created_at[:10] if statement.source_type == "snapshot" else ""
    return day + "".join(plain(statement.text).split()).rstrip(".。")


def repeats(new: Statement, old: Statement) -> bool:
    """For two facts or preferences about the same subject."""
    if _is_negative(new) != _is_negative(old):
        return False
    same_words = plain(new.evidence) == plain(old.evidence)
    same_topic = slot_of(new) == slot_of(old) and (slot_of(new) or _same(new.attribute, old.attribute))
    return _same_value(new, old) and bool(same_words or same_topic)


def replaces(new: Statement, old: Statement) -> bool:
    """For two facts or preferences about the same subject, when `new` is not a repeat. In doubt, both stay."""
    quote = plain(new.evidence)
    if new.evidence == old.evidence:  # one sentence may give two values
        return False
    if _is_negative(new) != _is_negative(old):  # "I no longer drink coffee"
        return _same_value(new, old) and (_topic(new) == _topic(old) or bool(wording.ENDED.search(quote)))
    if slot_of(new) and slot_of(new) == slot_of(old):
        return not wording.ADDED.search(quote) or bool(wording.attribute_in(quote))  # "I also speak French"
    denied = re.findall(r"(?:^|, ?|而)(?:not |不是)([^,.]+)", quote)  # "It is shellfish, not peanuts"
    return any(_value(old) == content_terms(words) for words in denied if _value(old))


def _is_negative(statement: Statement) -> bool:
    return bool(wording.NEGATION.match(plain(statement.value)) or wording.DISLIKE.search(plain(statement.attribute)))


def _topic(statement: Statement) -> str:
    attribute = plain(statement.attribute)
    is_taste = wording.LIKE.search(attribute) or wording.DISLIKE.search(attribute)
    return "taste" if is_taste else wording.attribute_key(attribute) or attribute


def _value(statement: Statement) -> set[str]:
    value = re.sub("^(?:not |不是)", "", plain(statement.value))
    return content_terms(value) | set(re.findall(r"\w[+#]+", value))  # C# is not C++


def _same_value(first: Statement, second: Statement) -> bool:
    return bool(_value(first)) and _value(first) == _value(second)


def _same(first: str, second: str) -> bool:
    return content_terms(first) == content_terms(second)
