"""Telling the two Chinese scripts apart, and converting between them."""

import re
import unicodedata
from functools import cache
from typing import Any

_HAN = re.compile("[\u3400-\u9fff]")
_JAPANESE_OR_KOREAN = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
# Code, addresses and quotations stay as they are. The rest is taken a sentence at a time.
_PIECES = re.compile(r"(```.*?```|`[^`\n]*`|https?://\S+|「[^」\n]*」)|[^`「。！？\nh]+", re.DOTALL)

# The radicals that Unicode's own normalisation leaves alone, or turns into a rare form.
_RADICALS = dict(
    zip(
        "⺎⺒⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⾭",
        "兀巳民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀青",
        strict=True,
    )
)


def simplified(text: str) -> str:
    return text if text.isascii() else str(_converter("t2s").convert(text))


def script_of(text: str, *hints: str) -> str | None:
    """zh-Hans or zh-Hant, or None if `text` is not Chinese. `hints` decide for a text that fits both."""
    count = len(_HAN.findall(text))
    if not count or _JAPANESE_OR_KOREAN.search(text) or len(re.findall("[A-Za-z]{4,}", text)) > count:
        return None
    return "zh-Hant" if next(filter(None, map(_lean_to_traditional, (text, *hints))), 0) > 0 else "zh-Hans"


def _lean_to_traditional(text: str) -> int:
    characters = _HAN.findall(text)
    traditional = sum(not _can_encode(one, "gb2312") and _can_encode(one, "cp950") for one in characters)
    return traditional - sum(map(_is_only_simplified, characters))


def in_traditional(text: str) -> str:
    """Only a sentence that has a Simplified character is converted, since 台, 里 and 后 are right in both scripts."""

    def convert(piece: re.Match[str]) -> str:
        sentence = piece[0]
        if piece[1] or _JAPANESE_OR_KOREAN.search(sentence) or not any(map(_is_only_simplified, sentence)):
            return sentence
        converted = str(_converter("s2tw").convert(sentence))
        return converted if "臺" in text else converted.replace("臺", "台")

    return _PIECES.sub(convert, text)


@cache
def _is_only_simplified(character: str) -> bool:
    return _can_encode(character, "gb2312") and not _can_encode(character, "cp950") and bool(_HAN.match(character))


def _can_encode(character: str, encoding: str) -> bool:
    return bool(character.encode(encoding, "ignore"))


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)


def without_look_alikes(text: str) -> str:
    """A PDF often has the radical ⻓ or ⼯ where its page shows the character 长 or 工, as they look alike."""

    def as_character(found: re.Match[str]) -> str:
        return _RADICALS.get(found[0]) or unicodedata.normalize("NFKC", found[0])

    return re.sub("[\u2e80-\u2fd5\uf900-\ufad9]", as_character, text)
