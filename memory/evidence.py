"""The hard checks between a model's proposal and the store. Whatever the model does, what passes has a real quote."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from database.terms import terms
from memory.records import PERSONAL, USER, Origin, Proposal, Statement, Turn, as_text
from runtime.i18n import translate_later
from runtime.secrets import MASK, redact
from runtime.text.chinese import simplified
from runtime.text.strings import SENTENCE_END

SECRET = translate_later("it may hold a key or password")
NOT_FOUND = translate_later("the quote is not in the user's words or a tool's result")
NOT_SUPPORTED = translate_later("the quote does not say that")
MIN_QUOTE_WORDS = 3  # a Chinese character counts as one
MAX_QUOTE_CHARACTERS = 600
MAX_LABEL_CHARACTERS = 40
_PASSWORD = r"pass(?:word|code|phrase)(?! manager)|\bpwd\b|\bpin\b(?= |:)|密码(?!管理)|口令"
_SECRET_WORDS = re.compile(rf"{_PASSWORD}|(?:api|secret|access|private)[ _-]?(?:key|token)|密钥|金钥", re.ASCII)
_SECRET_VALUE = re.compile(
    r"\b(?:sk|pk|tvly|ghp|gho|hf|xox[abp]|github_pat)[-_][\w-]{12,}|\b(?:akia|aiza)[\w-]{16}|private key-----"
    r"|\beyj[\w-]{20,}\.|://[^/\s:]+:[^/\s@]+@"
    r"|(?:key|token|secret|密钥|金钥)[^.。\n]{0,40}?(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{16,}"
    rf"|(?:{_PASSWORD})[^.,。\n]{{0,40}}?(?:\bis |[是为:=])\s*(?:(?=[!-~]*\d)[!-~]{{4,}}|[!-~]{{6,}}\s*$)",
    re.ASCII,
)


class Rejected(Exception):
    """The reason is an English template, to be translated where it is shown."""


def count_words(text: str) -> int:
    return len(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text))


def holds_a_secret(text: str) -> bool:
    return redact(text) != text or MASK in text or bool(_SECRET_VALUE.search(plain(text)))


@dataclass(frozen=True)
class _Quote:
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]


def check(proposal: Proposal, turn: Turn) -> Statement:
    """Raises `Rejected`. The stored evidence is the turn's own spelling of the quote, not the model's."""
    quote, origin = _locate(proposal, turn)
    if count_words(quote.text) < MIN_QUOTE_WORDS:
        raise Rejected(translate_later("the quote is too short to support anything"))
    labels = proposal.subject, proposal.attribute
    if max(len(quote.text), len(proposal.value)) > MAX_QUOTE_CHARACTERS or max(map(len, labels)) > MAX_LABEL_CHARACTERS:
        raise Rejected(translate_later("it is too long"))
    proposed = " ".join([quote.text, *labels, proposal.value])
    sentence = SENTENCE_END.split(quote.source[: quote.start])[-1] + quote.text
    if holds_a_secret(sentence) or holds_a_secret(proposed) or _SECRET_WORDS.search(plain(proposed)):
        raise Rejected(SECRET)

    _check_supported(proposal.value, quote.text)
    if origin == "user":
        _check_nothing_is_planted(proposal, turn)
    return Statement(
        text=as_text(proposal.subject, proposal.attribute, proposal.value),
        source_type=proposal.source_type,
        evidence=quote.text,
        origin=origin,
        subject=proposal.subject,
        attribute=proposal.attribute,
        value=proposal.value,
    )


def is_misquoted(proposal: Proposal, turn: Turn) -> bool:
    """It fails for a reason that a second try may put right."""
    try:
        check(proposal, turn)
    except Rejected as rejection:
        return str(rejection) in (NOT_FOUND, NOT_SUPPORTED)
    return False


def _locate(proposal: Proposal, turn: Turn) -> tuple[_Quote, Origin]:
    """The model's own answer is never evidence: that is how invented memories get in."""
    if quote := _find(proposal.evidence, turn.question):
        return _reaching(proposal.value, quote), "user"
    if any(_find(proposal.evidence, text) for text in turn.already_stored):
        raise Rejected(translate_later("it is already in memory or in the knowledge base"))
    quote = next(filter(None, (_find(proposal.evidence, result) for result in turn.results)), None)
    if quote is None:
        raise Rejected(NOT_FOUND)
    if proposal.source_type in PERSONAL or USER in proposal.subject.lower():
        raise Rejected(translate_later("only the user's own words can say something about them"))
    return quote, "tool"


def _reaching(value: str, quote: _Quote) -> _Quote:
    """A quote that stops short of its value, later in the same sentence, is lengthened to reach it."""
    rest = SENTENCE_END.split(quote.source[quote.end :])[0]
    later_on = None if _find(value, quote.text) else _find(value, rest)
    return _Quote(quote.source, quote.start, quote.end + later_on.end) if later_on else quote


def _find(quote: str, source: str) -> _Quote | None:
    """Word for word, but for whitespace, width and case, and the punctuation at the quote's ends."""
    wanted = _squeezed(quote)[0].strip("\"'“”「」.,!?;:。")
    text, origins = _squeezed(source)
    position = -1
    while wanted and (position := text.find(wanted, position + 1)) >= 0:
        start, end = origins[position], origins[position + len(wanted) - 1] + 1
        if not _inside_a_word(source, start) and not _inside_a_word(source, end):
            return _Quote(source, start, end)
    return None


@lru_cache(maxsize=16)
def _squeezed(text: str) -> tuple[str, list[int]]:
    """`text` without what may differ, and for each character left, where it came from."""
    pairs = [(part, index) for index, character in enumerate(text) for part in _even(character) if part.strip()]
    return "".join(part for part, _ in pairs), [index for _, index in pairs]


def _inside_a_word(text: str, position: int) -> bool:
    return position > 0 and bool(re.fullmatch(r"[A-Za-z]{2}|[0-9]{2}", text[position - 1 : position + 1]))


def _check_supported(value: str, quote: str) -> None:
    """A real quote must not vouch for something that it does not say."""
    claimed = content_terms(value) or set(plain(value).split())
    missing = claimed - content_terms(quote) - set(plain(quote).split())
    if not claimed or len(missing) * 3 > len(claimed) or any(re.search(r"\d", term) for term in missing):
        raise Rejected(NOT_SUPPORTED)


def _check_nothing_is_planted(proposal: Proposal, turn: Turn) -> None:
    borrowed = content_terms(proposal.value) - content_terms(turn.question)
    if any(borrowed & content_terms(text) for text in (*turn.results, *turn.already_stored)):
        raise Rejected(translate_later("only the user's own words can say something about them"))


def _even(text: str) -> str:
    """Without differences of width, case or apostrophe."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def plain(text: str) -> str:
    return simplified(_even(text))


def content_terms(text: str) -> set[str]:
    """With Chinese as single characters, which survive rewording."""
    return {term for term in terms(text) if not (len(term) == 2 and term[0] >= "\u3040")}
