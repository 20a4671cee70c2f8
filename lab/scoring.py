"""Whether a final answer is right. Only its text is read, never the trace."""

import re
import unicodedata
from contextlib import suppress
from fractions import Fraction
from typing import Literal

from runtime.text.chinese import simplified

Scorer = Literal["number", "contains", "exact"]

_NUMBER = re.compile(
    r"(?:(?<![\w)])-)?[$€£¥]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,400})(?:\.\d{1,400})?"
    r"(?:e[+-]?\d{1,2}\b|/\d{1,9}(?![\d.]\d))?(?: ?[万亿]| (?:thousand|million|billion)\b)?",
    re.ASCII,
)
_MARKER = re.compile(r"\banswer\W{0,3}(?:is|:)|####|\\boxed\{|答案\W{0,3}[是为:]|答:")
_ASIDE = re.compile(r"\([^()]*\)|\[[\d, ]+\]|【\d+】")
_UNITS = {"万": 10**4, "亿": 10**8, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_NEGATED = r"(?<!\bnot )(?<!不)(?<!不是)(?<!并非)"
_YES = ("yes", "true", "是", "是的", "对", "对的", "正确")
_NO = ("no", "false", "否", "不是", "不对", "错", "错的", "错误", "不正确")
_VERDICTS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_VERDICT_INSIDE = re.compile(r"\b(?:true|false)\b|不正确|不对|正确|错误|(?<=是)[对错]的")


def scorer_for(expected: str) -> Scorer:
    if expected_number(expected) is not None:
        return "number"
    return "exact" if _words(expected) in _VERDICTS else "contains"


def is_correct(answer: str, expected: str, scorer: Scorer | None = None, question: str = "") -> bool:
    scorer = scorer or scorer_for(expected)
    if scorer == "number":
        wanted, given = expected_number(expected), final_number(answer, question)
        if wanted is None or given is None:
            return False
        return given == wanted or (wanted.denominator != 1 and abs(given - wanted) <= abs(wanted) / 10**6)
    final, wanted_words = _words(_after_marker(answer) or answer), _words(expected)
    if not wanted_words:  # a symbol, such as >=
        return _plain(expected).strip() in re.findall(r"[^\w\s.。`]+", _after_marker(answer) or _plain(answer))
    if scorer == "exact":
        return _verdict(answer) == _VERDICTS[wanted_words] if wanted_words in _VERDICTS else final == wanted_words
    return _contains(final, wanted_words) or _contains(_ungrouped(final), _ungrouped(wanted_words))


def _contains(words: str, wanted: str) -> bool:
    return bool(re.search(rf"{_NEGATED}(?<![a-z0-9.-]){re.escape(wanted)}(?![a-z0-9.+#])", words))


def _ungrouped(words: str) -> str:
    """As words, 15,486 has become 15 486."""
    return re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", words)


def _verdict(answer: str) -> bool | None:
    """A yes or no at either end; else the first true or false; else, in Chinese, the verb: 鲸鱼不是鱼."""
    final, whole = _parts(_after_marker(answer) or answer), _parts(answer)
    ends = [*final[:1], *whole[:1], *final[-1:]]
    if stated := [_VERDICTS[part] for part in ends if part in _VERDICTS]:
        return stated[0]
    wording = re.sub("是不是|是否|对不对|[但可于还只]是", "", " ".join(final))
    if inside := _VERDICT_INSIDE.search(wording):
        return _VERDICTS[inside[0]]
    if re.search("不是|并非", wording):
        return False
    return True if "是" in wording and not re.search("[不没无]", wording) else None


def _parts(text: str) -> list[str]:
    """English words and Chinese clauses."""
    return re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", re.sub(r"(not|n't) true\b", " false", _plain(text)))


def expected_number(text: str) -> Fraction | None:
    """Also as a spreadsheet may have saved it: 1 234,5 or 18.0 or 1.2E+3."""
    text = re.sub(r"(?<=\d)[ '’](?=\d{3})", "", _plain(text).strip(" '%$€£¥")).removeprefix("+")
    if re.fullmatch(r"-?(\d+,(\d{1,2}|\d{4,})|0,\d+|\d{1,3}(\.\d{3})+,\d+)", text):
        text = text.replace(".", "").replace(",", ".")
    if re.fullmatch(r"-?\d{0,30}\.?\d{1,30}(e[+-]?\d{1,2})?", text, re.ASCII):
        return Fraction(text)
    return _value(text) if _NUMBER.fullmatch(text) else None


def final_number(answer: str, question: str = "") -> Fraction | None:
    """The number right after "the answer is", else the last one that is no aside and not from the question."""
    stated = _after_marker(answer).strip().partition("\n")[0].rpartition("=")[2]
    if leading := _NUMBER.match(re.sub(r"^(?:[^\w$€£¥-]|about|approximately|约)*", "", stated)):
        return _value(leading[0])
    text = _plain(answer)
    sentences = re.split(r"[.!?]\s|[。\n]", _ASIDE.sub(" ", text))
    numbers = next(filter(None, (_numbers(one.rpartition("=")[2]) for one in reversed(sentences))), _numbers(text))
    given = set(_numbers(_plain(question)))
    return next(reversed([number for number in numbers if number not in given] or numbers), None)


def _after_marker(answer: str) -> str:
    *before, after = _MARKER.split(_plain(answer))
    return after if before else ""


def _numbers(text: str) -> list[Fraction]:
    return [value for found in _NUMBER.findall(text) if (value := _value(found)) is not None]


def _value(written: str) -> Fraction | None:
    unit = next((unit for unit in _UNITS if written.endswith(unit)), "")
    top, _, bottom = re.sub(r"[^\d./e+-]", "", written.removesuffix(unit)).partition("/")
    with suppress(ZeroDivisionError):
        return Fraction(top) / Fraction(bottom or 1) * _UNITS.get(unit, 1)
    return None


def _plain(text: str) -> str:
    text = simplified(unicodedata.normalize("NFKC", text).casefold()).replace("−", "-").replace("{,}", ",")
    text = re.sub(r"负(?=\d)", "-", text)
    text = re.sub(r"(\d{1,9}) ?万 ?(\d) ?千", r"\1.\2万", text)
    return re.sub(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", text)


def _words(text: str) -> str:
    """Without punctuation and articles, and without the spaces that Chinese may or may not have."""
    words = re.findall(r"(?:(?<!\w)-(?=\d))?(?:\d\.(?=\d)|[^\W_])+[+#]*", _plain(text))  # -3.5 and C++ stay whole
    joined = " ".join([word for word in words if word not in ("a", "an", "the")] or words)
    return re.sub(r"(?<=[^\x00-\u2fff]) | (?=[^\x00-\u2fff])", "", joined)
