"""Comparing a reply with the expected answer, by its kind: a number, an option, a yes or no, or a text."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from agent.answers.numbers import Quantity, expected_quantity, in_digits, quantities
from agent.answers.statements import (
    CONCLUDES,
    GIVES_UP,
    HEDGE,
    claimed,
    from_the_end,
    has_denial,
    marked,
    plain,
    sentences,
)

_YES = ("yes", "yeah", "true", "correct", "是", "是的", "对", "对的", "正确")
_NO = ("no", "nope", "false", "incorrect", "否", "不", "不是", "不对", "错", "错的", "错误", "不正确")
_YES_OR_NO = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_ONLY_A_LETTER = re.compile(r"(?:option |选项?)?[($]*([A-J])[).$]*", re.IGNORECASE)
# "A" and "I" before an ordinary word are no options.
_LETTER = re.compile(
    r"(?<![A-Za-z\d'°.-])(?:([B-HJ]|[AI](?! (?!is|or|and|because|since|seems|would be)[a-z]))|(?<=\()([a-j])(?=\)))"
    r"(?![A-Za-z\d'+#]|\.[A-Z]\.)"
)
_SUM = re.compile(r"[\d,. ]+(?:[-+*×÷/^][\d,. ]+)+")
_SEVERAL = re.compile(r"\d, \d[\d.]*, \d|\bbetween \S+ and \d|\bmaybe\b.*\bmaybe\b", re.IGNORECASE)
_FORMULA = re.compile(r"[\w)] ?[+^=*<>] ?[-\w({]", re.ASCII)
_OPTION = re.compile(r"(?:^|\s)\(?([A-J])[.):、]\s*(.+?)(?=\s+\(?[A-J][.):、]|$)", re.MULTILINE)


@dataclass(frozen=True)
class Verdict:
    correct: bool | None = None  # None: no answer was found, so the reply is unscored
    extracted: str = ""  # what was taken to be the answer
    reason: str = ""  # where the two above do not say enough


def scorer_for(expected: str) -> str:
    if _words(expected) in _YES_OR_NO:
        return "exact"
    if _ONLY_A_LETTER.fullmatch(plain(expected)):
        return "choice"
    return "number" if expected_quantity(plain(expected)) else "contains"


def verdict_on(reply: str, expected: str, scorer: str | None = None, question: str = "") -> Verdict:
    scorer = scorer or scorer_for(expected)
    if scorer == "number":
        wanted, given = expected_quantity(plain(expected)), read_number(reply, question)
        return Verdict(given.equals(wanted), given.written) if given and wanted else Verdict()
    if letter := _ONLY_A_LETTER.fullmatch(plain(expected)):
        chosen = read_option(plain(reply), options_in(question))
        return Verdict(chosen == letter[1].upper(), chosen) if chosen else Verdict()
    if (wanted_yes := _YES_OR_NO.get(_words(expected))) is not None:
        said = read_yes_or_no(plain(reply))
        return Verdict(_YES_OR_NO[said] == wanted_yes, said) if said else Verdict()
    return _compare_text(plain(reply), plain(expected), plain(question), whole=scorer == "exact")


def read_number(reply: str, question: str = "") -> Quantity | None:
    """The marked number. Without a mark, the number of the last sentence that has one."""
    reply, asked = plain(reply), plain(question)
    stated = marked(reply)
    looked_at = [claimed(one, asked) for one in ([stated] if stated else from_the_end(reply))]
    if (
        not stated
        and len(every := sentences(reply)) > 1
        and re.fullmatch(r"[-$]*[\d,.]*\d%?", every[0])
        and every[0] != "1"
    ):
        looked_at = every[:1]  # the bare answer first, and then its explanation
    # Number words are too common in prose ("these two steps") to count while there are digits to go by.
    in_words = [in_digits(one) for one in looked_at[:1] if stated or CONCLUDES.search(one)]
    for sentence in [*looked_at[:1], *in_words, *looked_at[1:], *map(in_digits, looked_at[:20])]:
        outside_brackets = re.sub(r"\([^()]*\)", " ", sentence)
        for part in (sentence,) if re.search("[√π]", sentence) else (outside_brackets, sentence):
            *earlier, result = map(str.strip, re.split("[=≈]", part))
            if earlier and _SUM.fullmatch(result) and len(quantities(result)) > 1:  # 4 = 2 + 2
                result = earlier[-1]
            if found := quantities(result):
                return _the_one_meant(found, result, asked, is_marked=bool(stated))
    return None


def _the_one_meant(found: list[Quantity], text: str, question: str, *, is_marked: bool) -> Quantity | None:
    if (HEDGE.search(text) or _SEVERAL.search(text)) and not all(one.equals(found[0]) for one in found):
        return None
    given = {one.value for one in quantities(question)}
    if _SUM.fullmatch(text) and (len(found) > 1 or (text.rstrip(".") in question and len(given) == 1)):
        return None  # a sum that is still to be done
    if is_marked and re.match(r"(?:\W|about|approximately|约)*[\d负]", text):
        return found[0]
    new = [one for one in found if one.value not in given] or found
    return ([one for one in new if not re.search(rf"\b(?:in|on) [A-Z][\w ]*{re.escape(one.written)}", text)] or new)[-1]


def options_in(question: str) -> dict[str, str]:
    return dict(_OPTION.findall(plain(question)))


def read_option(reply: str, options: dict[str, str]) -> str | None:
    stated = marked(reply)
    looked_at = [one for one in map(claimed, [stated] if stated else from_the_end(reply)) if one]
    if not looked_at:
        return None
    conclusions = [one for one in looked_at if CONCLUDES.search(one) or re.search("correct|best|choose|选|正确", one)]
    lists_options = sum(bool(_OPTION.match(one)) for one in looked_at) > 1
    opening = re.match(r"\W*(?:[Oo]ption )?([A-Ja-j])(?:[).:]|[\]$!]*$)(?!\W*(?:or|and|或|[A-J]\b))", looked_at[-1])
    if opening and not lists_options and (stated or not conclusions):
        return opening[1].upper()
    for text in [*conclusions[:1], "\n".join(looked_at)]:
        letters = {"".join(found).upper() for found in _LETTER.findall(text)}
        letters = letters or {letter for letter, option in options.items() if _contains(_words(text), _words(option))}
        if len(letters) == 1:
            return letters.pop()
    return None


def read_yes_or_no(reply: str) -> str | None:
    """A yes or no at either end; else the first true or false; else, in Chinese, the verb: 鲸鱼不是鱼."""
    text = marked(reply) or ". ".join(one for one in sentences(reply) if not GIVES_UP.search(one) or "but" in one)
    text = re.sub(r"(?:not|n't) (?:true|correct)\b", " false", text.lower())
    if re.search(r"\b(?:yes|true) ?(?:or|and|/) ?(?:no|false)\b|^no (?:idea|one|way)\b", text):
        return None
    parts = re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", text)  # English words and Chinese clauses
    ends = [*parts[:1], *re.findall(r"^\W*(\w+)[,.!。]", reply.lower()), *parts[-1:]]
    if stated := [part for part in ends if part in _YES_OR_NO]:
        return str(stated[0])
    wording = re.sub("是不是|是否|对不对|[但可于还只]是", "", " ".join(parts))
    if inside := re.search(r"\b(?:true|false)\b|不正确|不对|正确|错误|(?<=是)[对错]的", wording):
        return inside[0]
    if re.search("不是|并非", wording):
        return "不是"
    return "是" if "是" in wording and not re.search("[不没无]", wording) else None


def _compare_text(reply: str, expected: str, question: str, *, whole: bool) -> Verdict:
    stated = marked(reply)
    looked_at = [stated] if stated else from_the_end(reply)
    if len(sentences(expected)) > 1:  # the marked sentence would be only a part of it
        looked_at = [reply[reply.rfind(stated) :] if stated else reply]
    if not has_denial(expected):
        looked_at = [claim for one in looked_at if (claim := claimed(one, question))]
    if not (wanted := re.sub(r"^(?:the|an?) (?=.)", "", _words(expected))):  # a symbol, such as >=
        symbols = re.findall(r"[^\w\s.。]+", stated or reply)
        return Verdict(expected in symbols, " ".join(symbols)) if symbols else Verdict()
    if whole:
        text = stated or " ".join(reversed(looked_at))
        return Verdict(_contains(_words(text), wanted, alone=True), text) if text else Verdict()
    having = [one for one in looked_at if _says(one, expected, wanted)]
    if having and not HEDGE.search(expected) and all(_is_one_of_several(one, wanted) for one in having):
        return Verdict()
    return Verdict(bool(having), (having or looked_at)[0]) if looked_at else Verdict()


def _says(sentence: str, expected: str, wanted: str) -> bool:
    """`wanted` is `expected` as words. In a formula the signs count too, and a date may be written in any order."""
    if _FORMULA.search(expected):
        formula, text = (re.sub(r"[\s${}*×]", "", one.replace("**", "^").lower()) for one in (expected, sentence))
        return bool(re.search(rf"(?<![-+^/\d]){re.escape(formula)}(?![-+^/\d])", text))
    if re.search(r"\d{4}", expected) and (day := _date(expected, fuzzy=False)) and day == _date(sentence, fuzzy=True):
        return True
    return _contains(_words(sentence), wanted) or (expected.islower() and _contains(_words(sentence), f"{wanted}s"))


def _date(text: str, *, fuzzy: bool) -> date | None:
    """None unless the day, the month and the year are all there."""
    from dateutil.parser import parse

    with suppress(ValueError, ArithmeticError):
        text = re.sub(r" ?[年月] ?", "-", text).replace("日", " ")
        first, second = (parse(text, default=datetime(n, n, n), fuzzy=fuzzy, ignoretz=True).date() for n in (4, 8))
        return first if first == second else None
    return None


def _is_one_of_several(sentence: str, wanted: str) -> bool:
    words, alternative = _words(re.sub(r"\(or [^()]*\)", "", sentence)), "(?: or (?:the )?|或者?|还是)"
    return bool(re.search(rf"{alternative}{re.escape(wanted)}|{re.escape(wanted)}{alternative}", words))


def _contains(words: str, wanted: str, *, alone: bool = False) -> bool:
    """Spaces count only between digits. So U.S.A. is USA and J.K. is J. K., but 2, 3 is not 23."""

    def ungrouped(text: str) -> str:
        return re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", text)  # as words, 15,486 has become 15 486

    pattern = " ?".join(map(re.escape, re.findall(r"\d+(?: \d+)*|\S", ungrouped(wanted))))
    around = "(?:the |an? )?{}$" if alone else ".*(?<![a-z0-9.-]){}(?![a-z0-9.+#])"
    return bool(pattern) and any(re.match(around.format(pattern), text) for text in (words, ungrouped(words)))


def _words(text: str) -> str:
    """Without case, accents and punctuation, and with English number words as digits. -3.5 and C++ stay whole."""
    text = unicodedata.normalize("NFD", plain(text).casefold()).replace("&", " and ")
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    words = re.findall(r"(?:(?<!\w)-(?=\d))?(?:\d\.(?=\d)|[^\W_])+[+#]*", in_digits(text) if text.isascii() else text)
    return re.sub(r"(?<=[^\x00-\u2fff]) | (?=[^\x00-\u2fff])", "", " ".join(words))
