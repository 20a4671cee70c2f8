"""Reading text as people's programs save it: UTF-8, UTF-16, GBK, Big5, Shift-JIS or Windows-1252."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_SAMPLE_CHARACTERS = 5000
_CJK_PUNCTUATION = "，。、；：？！「」『』（）《》“”‘’…—·・　"


def decode(data: bytes) -> str:
    """The text, with every line ending as a newline."""
    return data.decode(encoding_of(data), errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """`text`, in the encoding and with the line ends of `original`."""
    if "\r\n" in original.decode(encoding := encoding_of(original), "replace"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode("utf-8-sig", "replace")  # with the mark, Excel still opens it


def encoding_of(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    zeros_at_even, zeros_at_odd = data[::2].count(0), data[1::2].count(0)
    if abs(zeros_at_even - zeros_at_odd) > max(1, len(data) // 500):
        return "utf-16-le" if zeros_at_odd > zeros_at_even else "utf-16-be"
    if data.isascii() or _is_utf8(data):
        return "utf-8"
    # The same bytes are often valid in several of these. Only the characters they turn into can tell them apart.
    return max(("gb18030", "cp950", "cp932", "cp1252"), key=lambda encoding: _plausibility(data, encoding))


def _is_utf8(data: bytes) -> bool:
    """A few damaged bytes among many good characters are still UTF-8."""
    text = data.decode("utf-8", "surrogateescape")
    damaged = len(re.findall("[\udc80-\udcff]", text))
    return damaged * 10 <= len(text) - len(text.encode("ascii", "ignore")) - damaged


def _plausibility(data: bytes, encoding: str) -> float:
    """From 0 to 1. Only what is not ASCII counts, so a long ASCII opening does not decide it."""
    start = max(0, next(re.finditer(rb"[\x80-\xff]", data)).start() - 1)
    text = data[start : start + 40 * _SAMPLE_CHARACTERS].decode(encoding, "replace")
    runs = re.findall(r"[^\x00-\x7f]+", text)[:_SAMPLE_CHARACTERS]
    if encoding == "cp1252":
        scores = [_western(character) * (len(run) <= 3) for run in runs for character in run]
    else:
        scores = [_EASTERN[encoding](character) for character in "".join(runs)[:_SAMPLE_CHARACTERS]]
    return sum(scores) / max(1, len(scores))


def _western(character: str) -> float:
    return 0.8 if character in "àáâãäåæçèéêëìíîïñòóôõöøùúûüßœÀÁÄÅÇÉÈÑÓÖØÜ‘’“”–—…€£°©®™•«»¿¡§±×½²µ\xa0" else 0.1


def _everyday(encoding: str, first: int, last: int, frequent: str) -> Callable[[str], float]:
    """Each of these standards keeps its everyday characters in one range of codes."""

    def score(character: str) -> float:
        if character in _CJK_PUNCTUATION or character in _frequent(frequent):
            return 1.0
        if frequent == "JAPANESE" and "ぁ" <= character <= "ー":
            return 1.0
        with suppress(UnicodeEncodeError):
            code = int.from_bytes(character.encode(encoding))
            return 0.6 if first <= code <= last or "！" <= character <= "～" else 0.1
        return -1.0

    return score


@cache
def _frequent(language: str) -> frozenset[str]:
    from charset_normalizer import constant

    return frozenset(getattr(constant, f"COMMON_{language}_CHARACTERS"))


def _mainland(character: str) -> float:
    """GBK holds the traditional characters too."""
    return max(_everyday("gbk", 0xB0A1, 0xD7F9, "CHINESE")(character), 0.6 * _EASTERN["cp950"](character))


_EASTERN: dict[str, Callable[[str], float]] = {
    "gb18030": _mainland,
    "cp950": _everyday("cp950", 0xA440, 0xC67E, "CHINESE"),
    "cp932": _everyday("cp932", 0x889F, 0x9872, "JAPANESE"),
}
