"""Small helpers for text that comes from outside: shortening it and making it harmless."""

import math
import re
import unicodedata

EXIT_WORDS = ("exit", "quit", "退出", "离开", "離開")
# Between two sentences, but not in J. Doe, St. Louis or No. 5. The full stop stays with its sentence.
SENTENCE_END = re.compile(
    r"(?<=\.)(?<!\b[A-Z]\.)(?<!\b[A-Z][rst]\.)(?<!\bMrs\.)(?<!\b[Nn]o\.)\s+(?![a-z])"
    r"|(?<=\.)\s+(?=(?:It|The|This|That|So|But|Option|I|My|i|my)\b)|(?<=[!?])\s+|(?<=[。！？])|\n+"
)

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SURROGATES = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Join or replace stray surrogates, which no encoding can write."""
    if not _SURROGATES.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot drive a terminal."""
    spelled = _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    return well_formed(spelled)


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def head_and_tail(text: str, limit: int) -> str:
    """Keep about `limit` characters from the two ends, and say how many were left out."""
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, max(1, limit // 3)
    return f"{text[:head]}\n[... {len(text) - head - tail} characters left out ...]\n{text[-tail:]}"


def money(amount: float) -> str:
    """Never with an exponent, and with three digits that count, since one run may cost a thousandth of a cent."""
    return f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.{2 - math.floor(math.log10(amount))}f}"


def as_keyword(typed: str) -> str:
    """One of a few fixed words, as people type it: in any case or width, and with stray spaces or a full stop."""
    return unicodedata.normalize("NFKC", typed).lower().strip(" .。")


def as_choice(value: object) -> object:
    """`as_keyword` for a field of a file, which may hold anything. An empty one is no choice."""
    return (as_keyword(value) or None) if isinstance(value, str) else value


def fill(template: str, values: dict[str, object]) -> str:
    """Put `values` in place of each {name}. Other braces stay, so a template may hold JSON."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), template)
