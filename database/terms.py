"""The words that keyword search matches on: English stems, and pairs of characters where there are no spaces."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from runtime.text.chinese import simplified, without_look_alikes

_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0002ffff"
_RUNS = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_LONGEST_WORD = 64
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]{2,40})[-‐\u00ad] ?\n\s*([^\W\d_]+)")


def terms(text: str) -> list[str]:
    """Case, width, accents and Chinese script are evened out, so that any spelling finds the others."""
    found: list[str] = []
    text = without_look_alikes(text)
    if "\n" in text:  # "reim-" and "bursement" are one word, but "well-" and "known" are two, so both readings count
        text = _BROKEN_WORD.sub(r"\1 \2 \1\2", text)
    text = text.replace("\u00ad", "")
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.append(_stem(word[:_LONGEST_WORD]))
        else:
            run = simplified(unspaced)
            found += [*run, *map("".join, pairwise(run))]  # single characters too, since many words are just one
    return found


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    import snowballstemmer

    plain = "".join(part for part in unicodedata.normalize("NFD", word) if not "\u0300" <= part <= "\u036f")
    return str(snowballstemmer.stemmer("english").stemWord(plain))  # a stemmer cannot be shared between threads
