"""Finding the part of a reply that states its answer, and leaving out what that part does not claim."""

import re
import unicodedata

from runtime.text.chinese import simplified
from runtime.text.citations import CITATION
from runtime.text.strings import SENTENCE_END, head_and_tail

MAX_CHARACTERS = 20_000  # of a longer reply, the two ends are read
_LONGEST_SENTENCE = 1000

_BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
_BOX_OPENS, _BOX_CLOSES = "\ue000", "\ue001"
_LATEX = {
    r"(?<![\\$])\$(?=\S)([^$\n]*[^\s\\$])\$(?![\d$])": r"\1",  # a pair of them is no money
    r"\\(?:boxed|fbox)\s*" + _BRACED: rf"{_BOX_OPENS}\1{_BOX_CLOSES}",
    r"\\(?:text|math|mbox|operatorname)[a-z]*\s*" + _BRACED: r" \1",
    r"(?<=\d)(?=\\[dt]?frac)": " ",
    r"\\[dt]?frac\s*(?:\{(-?\d+)\}|(\d))\s*(?:\{(\d+)\}|(\d))(?![\w\\])": r"\1\2/\3\4",
    r"\\[dt]?frac\s*" + _BRACED + r"\s*" + _BRACED: r"(\1)/(\2)",
    r"\\sqrt\s*" + _BRACED: r"√(\1)",
    r"\^\{?\\circ\}?": "°",
    r"\\(?:times|cdot)": "×",
    r"\\div": "÷",
    r"\\pi\b": "π",
    r"\\approx": "≈",
    r"\\[,;: ]|\\q?quad": " ",
    r"\{,\}": ",",
    r"\\(?:left|right)\b|\\[][()]|\\! ?|\\(?=[%$#&])|\$\$": "",
    f"{_BOX_CLOSES}([ ,]*(?:and|or)? *){_BOX_OPENS}": r" \1 ",  # boxes side by side are one answer
}
_IS = r"\s*(?:(?:is|are|would be|will be|should be|must be|应该?是|应为|是|为)(?![a-z])\s*:?|[:=—]|- |(?=\n))"
_VALUE = r"[\s>]*(?:```\w*\s*)?(?=(?P<value>.+))"
# The mark that was asked for comes first, and then those that models use by habit.
_MARKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:\bfinal answer|最[终后]的?答案){_IS}{_VALUE}",
        rf"{_BOX_OPENS}(?P<value>[^{_BOX_CLOSES}]+)",
        r"<answer>\s*(?P<value>[^<]+)</answer>",
        r"\A[\s\S]*?#### *(?P<value>[-$]*[\d.,/]*\d(?: ?[^\s.)]\S*)?)[. ]*(?:\n|\Z)",  # as in GSM8K; not a heading
        r"(?<!wrong )(?<!incorrect )(?<!错误)"
        rf"(?:\banswer|\bcorrect (?:option|choice)|答案|正确选项|答(?=:)){_IS}{_VALUE}",
    )
]
_NEXT_TASK = re.compile(r"\n[\s#]*(?:(?:next |new )?(?:question|problem)|q|问题|题目|问) ?\d* ?:", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^[# ]*(?:step )?\d{1,2}[.):] (?=\S)", re.IGNORECASE | re.MULTILINE)
_AFTERTHOUGHT = re.compile(
    r"\W*(?:(?:to |let's )?(?:check|verify)|verification|note)\b|验算|检验|注意?:", re.IGNORECASE
)
_CORRECTION = re.compile(r".*(?:\bbut\b(?=.{0,20}\b(?:actually|in fact|really)\b)|\? no,|但?其实)", re.IGNORECASE)
_CLAUSE_END = re.compile(
    r"(,(?!\d)|[;()]| - |—|\b(?:but|so|because|since|while|although)\b|但是?|而是|所以|因为)", re.I
)
_REASON = re.compile(r"(?<=\S)[ ,]*(?:\b(?:because|since|given that)\b|因为|由于).*", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(?:not(?! only)|never|neither|nor|cannot|unable|no one|than|unlike|instead of)\b|n't\b|≠"
    r"|不是|并非|不[在会能知确选等应]|没有|无法",
    re.IGNORECASE,
)
# These deny their subject too: "Paris is not the capital".
_IS_WRONG = re.compile(
    r"\b(?:is|was|are|were)(?: not\b|n't\b| wrong\b| incorrect\b)|不是|不对|不正确|错误|是错的", re.I
)
_WITH_WHAT_IT_DENIES = re.compile(r"(?:\bnot|n't) (?:(?:the|an?) )?[a-z]+\b|不是[^\W\d]{2}", re.IGNORECASE)
GIVES_UP = re.compile(
    r"\b(?:I|we)(?: am|'m| do)? ?(?:cannot|can't|not|n't|unable)\b|我(?:不知道|不确定|无法|不会)", re.I
)
CONCLUDES = re.compile(r"^\W*(?:so|thus|therefore|hence)\b|所以|因此|综上|故", re.IGNORECASE)
HEDGE = re.compile(r"\bor\b|或|还是", re.IGNORECASE)


def plain(text: str) -> str:
    """Without Markdown and LaTeX, in one width and one Chinese script."""
    if len(text) > MAX_CHARACTERS:
        text = f"{text[: MAX_CHARACTERS // 2]}\n{text[-MAX_CHARACTERS // 2 :]}"
    for pattern, spelling in _LATEX.items():
        text = re.sub(pattern, spelling, text)
    # NFKC alone would turn 10³ into 103, and 1½ into 11/2.
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", re.sub("[¹²³⁰⁴-⁹⁻]+", r"^\g<0>", text))
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–⁄’", "--/'"))
    text = re.sub(r"(?<![\d)])\*\*|\*\*(?![\d(])|__|(?<!`)`(?!`)", "", text)
    text = re.sub(r"(?m)^ *[-*•] +", "", text)  # a bullet is no minus sign
    return re.sub(r"[^\S\n]+", " ", simplified(text)).strip()


def marked(reply: str) -> str | None:
    """The sentence after the reply's last mark. `reply` is plain. A task that the model made up is skipped."""
    first = min((found.end() for mark in _MARKS if (found := mark.search(reply))), default=None)
    if first is None:
        return None
    if made_up := _NEXT_TASK.search(reply, max(0, first - 1)):
        reply = reply[: made_up.start()]
    values = (found["value"] for mark in _MARKS for found in reversed(list(mark.finditer(reply))))
    return next((stated[0] for value in values if (stated := sentences(value))), None)


def sentences(text: str) -> list[str]:
    text = CITATION.sub(lambda found: found[1] if found.start() else found[0], text)
    text = _CORRECTION.sub("", text) if len(text) < _LONGEST_SENTENCE else text
    found = [one.rstrip("。") for one in SENTENCE_END.split(text.replace(_BOX_OPENS, "").replace(_BOX_CLOSES, ""))]
    found[:-1] = [one[:-1] if one.endswith((".", "!", "?")) else one for one in found[:-1]]
    return [head_and_tail(one.strip(), _LONGEST_SENTENCE) for one in found if one.strip(" .:")]


def from_the_end(reply: str) -> list[str]:
    """Where to look in a reply with no mark. What comes before "I cannot work it out" is no answer."""
    if len(_LIST_NUMBER.findall(reply)) > 1:
        reply = _LIST_NUMBER.sub("", reply)
    found: list[str] = []
    afterthoughts: list[str] = []
    for sentence in sentences(reply):
        if GIVES_UP.search(sentence):
            found.clear()
        (afterthoughts if _AFTERTHOUGHT.match(sentence) else found).append(sentence)
    return [*reversed(found), *afterthoughts]


def claimed(sentence: str, question: str = "") -> str:
    """Without what is denied, or given only as a reason: "5, not 6, because 2 + 3 = 5" claims 5.

    A denial that repeats the question denies nothing: "How many are not red?" is answered by "17 are not red".
    """
    sentence = _WITH_WHAT_IT_DENIES.sub(
        lambda found: "" if found[0].lower() in question.lower() else found[0], sentence
    )
    kept = []
    for clause in _CLAUSE_END.split(sentence if CONCLUDES.search(sentence) else _REASON.sub("", sentence)):
        wrong = _IS_WRONG.search(clause)
        if GIVES_UP.search(clause):
            continue
        if not wrong or re.search(r"\b(?:that|who) $", clause[: wrong.start()]):
            kept.append(_DENIAL.split(clause)[0])
    return "".join(kept).strip(" ,;")
