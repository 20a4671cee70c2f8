"""Comparing a reply with the expected answer, by its kind: a number, a formula, an option, a yes or no, or a text."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from agent.answers import formulas
from agent.answers.formulas import is_a_formula
from agent.answers.numbers import Quantity, expected_quantity, in_digits, quantities
from agent.answers.statements import CONCLUDES, GIVES_UP, HEDGE, claimed, from_the_end, marked, plain, sentences
from runtime.i18n import t

_YES = ("yes", "yeah", "true", "correct", "是", "是的", "对", "对的", "正确")
_NO = ("no", "nope", "false", "incorrect", "否", "不", "不是", "不对", "错", "错的", "错误", "不正确")
YES_OR_NO = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_ONLY_A_LETTER = re.compile(r"(?:option |选项?)?[($]*([A-J])[).$]*", re.IGNORECASE)
# "A" and "I" before an ordinary word are no options.
_LETTER = re.compile(
    r"(?<![A-Za-z\d'°.-])(?:([B-HJ]|[AI](?! (?!is|or|and|because|since|seems|would be)[a-z]))|(?<=\()([a-j])(?=\)))"
    r"(?![A-Za-z\d'+#]|\.[A-Z]\.)"
)
_SUM = re.compile(r"[\d,. ()]+(?:[-+*×÷/][\d,. ()]+)+")
_LISTED = re.compile(r"\d ?(?:, |[-~;、和到至]|,? and | to ) ?[-$]?\d")
_OPTION = re.compile(r"(?:^|\s)\(?([A-J])[.):、]\s*(.+?)(?=\s+\(?[A-J][.):、]|$)", re.MULTILINE)


@dataclass(frozen=True)
class Verdict:
    correct: bool | None = None  # None: no answer was found, so the reply is unscored
    extracted: str = ""  # what was taken to be the answer
    reason: str = ""  # where the two above do not say enough


def scorer_for(expected: str) -> str:
    if words_of(expected) in YES_OR_NO:
        return "exact"
    if _ONLY_A_LETTER.fullmatch(_stated(expected)):
        return "choice"
    return "number" if expected_quantity(_stated(expected)) else "formula" if is_a_formula(expected) else "contains"


def verdict_on(reply: str, expected: str, scorer: str | None = None, question: str = "") -> Verdict:
    """It may wait for another process, so an event loop should call it in a thread."""
    scorer = scorer or scorer_for(expected)
    if scorer == "number":
        return _compare_numbers(reply, _stated(expected), question)
    if letter := _ONLY_A_LETTER.fullmatch(_stated(expected)):
        chosen = read_option(plain(reply), options_in(question))
        return Verdict(chosen == letter[1].upper(), chosen) if chosen else Verdict()
    if (wanted_yes := YES_OR_NO.get(words_of(expected))) is not None:
        said = read_yes_or_no(plain(reply))
        return Verdict(YES_OR_NO.get(said) == wanted_yes, said) if said else Verdict()
    if scorer == "formula" or (scorer == "contains" and is_a_formula(expected)):
        return Verdict(*formulas.compare(reply, expected))
    return _compare_text(plain(reply), plain(expected), plain(question), whole=scorer == "exact")


def _stated(expected: str) -> str:
    """Data sets often give a whole solution, with its answer in a box."""
    return (expected.count("\\boxed") == 1 and marked(plain(expected))) or plain(expected)


def _compare_numbers(reply: str, expected: str, question: str) -> Verdict:
    result = _result_in(reply, question)
    if not (wanted := expected_quantity(expected)) or not result:
        return Verdict()
    exact = result.partition("≈")[0]
    if re.search(r"[√π]|\\[a-z]|(?<!10)(?<=[\d)])\^|\)/\(", exact) or (
        is_a_formula(exact) and re.search("[a-z]", exact) and not expected_quantity(exact.strip())
    ):
        equal, read = formulas.compare(reply if "\\" in reply else exact, str(wanted.value))
        if equal or "≈" not in result:
            return Verdict(equal, read)
        result = result.partition("≈")[2]
    forms = [_numbers_meant(form, plain(question), wanted) for form in result.split("≈")]  # exact, and then rounded
    if not (single := [found[0] for found in forms if len(found) == 1]):
        several = ", ".join(one.written for one in forms[-1])
        return Verdict(reason=several and t("The reply gives several numbers: {numbers}.", numbers=several))
    given = next((one for one in single if one.equals(wanted)), single[0])
    return Verdict(given.equals(wanted), given.written)


def read_number(reply: str, question: str = "") -> Quantity | None:
    """None unless the reply comes down to one number."""
    result = _result_in(reply, question)
    forms = [_numbers_meant(form, plain(question)) for form in result.split("≈") if not re.search("[√π]", form)]
    return next((found[0] for found in forms if len(found) == 1), None)


def _result_in(reply: str, question: str) -> str:
    """What follows the last = in the marked sentence or, without a mark, in the last sentence that has a number."""
    reply, asked = plain(reply), plain(question)
    stated = marked(reply)
    looked_at = [claimed(one, asked) for one in ([stated] if stated else from_the_end(reply))]
    if not stated and re.match(r"[-$]*[\d,.]*\d%?\n", reply):
        looked_at = sentences(reply)[:1]  # the bare answer first, and then its explanation
    # Number words are too common in prose ("these two steps") to count while there are digits to go by.
    in_words = [in_digits(one) for one in looked_at[:1] if stated or CONCLUDES.search(one)]
    for sentence in [*looked_at[:1], *in_words, *looked_at[1:], *map(in_digits, looked_at[:20])]:
        without_asides = re.sub(r"(?<=[\w%] )\([^()]*\)", " ", sentence)
        for part in (without_asides, sentence):
            *earlier, result = map(str.strip, part.split("="))
            if earlier and _SUM.fullmatch(result) and len(quantities(result)) > 1:  # 4 = 2 + 2
                result = earlier[-1]
            if quantities(result) or "π" in result:
                return result
    return ""


def _numbers_meant(text: str, question: str, wanted: Quantity | None = None) -> list[Quantity]:
    """The different numbers that may be the answer. One is only passed over for a reason: see docs/scoring.md."""
    found, given, text = quantities(text), {one.value for one in quantities(question)}, text.strip().rstrip(".")
    if _SUM.fullmatch(text) and (len(found) > 1 or (text in question and len(given) == 1)):
        return []  # a sum that is still to be done
    if not HEDGE.search(text) and not _LISTED.search(text):
        found = [one for one in found if one.value not in given] or found
        found = [one for one in found if wanted and one.has_a_unit_like(wanted)] or found
        found = [one for one in found if not _is_a_circumstance(one, text, question)] or found
    return [one for place, one in enumerate(found) if not any(one.equals(other) for other in found[:place])]


def _is_a_circumstance(number: Quantity, text: str, question: str) -> bool:
    """As 2 days is in "It costs $18 for 2 days", unless the question speaks of days."""
    follows_a_preposition = re.search(rf"(?i:\b(?:for|in|after|on)) (?:[A-Z]\w+ )?{re.escape(number.written)}", text)
    return bool(follows_a_preposition) and not (number.unit and number.unit.rstrip("s") in question)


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
        letters = letters or {
            letter for letter, option in options.items() if _contains(words_of(text), words_of(option))
        }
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
    if stated := [part for part in ends if part in YES_OR_NO]:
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
    if claimed(expected) == expected.strip(" ,;"):  # the expected answer itself denies nothing
        looked_at = [claim for one in looked_at if (claim := claimed(one, question))]
    if not (wanted := re.sub(r"^(?:the|an?) (?=.)", "", words_of(expected))):  # a symbol, such as >=
        symbols = re.findall(r"[^\w\s.。]+", stated or reply)
        return Verdict(expected in symbols, " ".join(symbols)) if symbols else Verdict()
    if whole:
        text = stated or " ".join(reversed(looked_at))
        return Verdict(_contains(words_of(text), wanted, alone=True), text) if text else Verdict()
    having = [one for one in looked_at if _says(one, expected, wanted)]
    if having and not HEDGE.search(expected) and all(_is_one_of_several(one, wanted) for one in having):
        return Verdict()
    return Verdict(bool(having), (having or looked_at)[0]) if looked_at else Verdict()


def _says(sentence: str, expected: str, wanted: str) -> bool:
    """`wanted` is `expected` as words. A date may be written in any order."""
    if (
        re.search(r"\d{4}", expected)
        and (day := date_in(expected, fuzzy=False))
        and day == date_in(sentence, fuzzy=True)
    ):
        return True
    return _contains(words_of(sentence), wanted) or (expected.islower() and _contains(words_of(sentence), f"{wanted}s"))


def date_in(text: str, *, fuzzy: bool) -> date | None:
    """None unless the day, the month and the year are all there."""
    from dateutil.parser import parse

    with suppress(ValueError, ArithmeticError):
        text = re.sub(r" ?[年月] ?", "-", text).replace("日", " ")
        first, second = (parse(text, default=datetime(n, n, n), fuzzy=fuzzy, ignoretz=True).date() for n in (4, 8))
        return first if first == second else None
    return None


def _is_one_of_several(sentence: str, wanted: str) -> bool:
    words, alternative = words_of(re.sub(r"\(or [^()]*\)", "", sentence)), "(?: or (?:the )?|或者?|还是)"
    return bool(re.search(rf"{alternative}{re.escape(wanted)}|{re.escape(wanted)}{alternative}", words))


def _contains(words: str, wanted: str, *, alone: bool = False) -> bool:
    """Spaces count only between digits. So U.S.A. is USA and J.K. is J. K., but 2, 3 is not 23."""

    def ungrouped(text: str) -> str:
        return re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", text)  # as words, 15,486 has become 15 486

    pattern = " ?".join(map(re.escape, re.findall(r"\d+(?: \d+)*|\S", ungrouped(wanted))))
    around = "(?:the |an? )?{}$" if alone else ".*(?<![a-z0-9.-]){}(?![a-z0-9.+#])"
    return bool(pattern) and any(re.match(around.format(pattern), text) for text in (words, ungrouped(words)))


def words_of(text: str) -> str:
    """Without case, accents and punctuation, and with English number words as digits. -3.5 and C++ stay whole."""
    text = unicodedata.normalize("NFD", plain(text).casefold()).replace("&", " and ")
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    words = re.findall(r"(?:(?<!\w)-(?=\d))?(?:\d\.(?=\d)|[^\W_])+[+#]*", in_digits(text) if text.isascii() else text)
    return re.sub(r"(?<=[^\x00-\u2fff]) | (?=[^\x00-\u2fff])", "", " ".join(words))
