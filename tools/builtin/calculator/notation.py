"""Arithmetic as people and models write it, brought down to a few plain tokens. What has two readings is refused."""

import re
import unicodedata
from collections.abc import Container

from runtime.errors import ToolError
from tools.builtin.calculator.arithmetic import CONSTANTS, FUNCTIONS, TAKES_SEVERAL

_SPELLINGS = {
    "**": "^", "×": "*", "✕": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "⁄": "/", "∕": "/", "−": "-", "–": "-",
    "[": "(", "]": ")", "{": "(", "}": ")", "【": "(", "】": ")", "π": " pi ", "萬": "万", "億": "亿", "、": ", ",
    "\\times": "*", "\\cdot": "*", "\\div": "/", "math.": "", "$": "", "¥": "", "€": "", "£": "",
    "乘以": "*", "除以": "/", "乘": "*", "加": "+", "减": "-", "減": "-",
}  # fmt: skip
_WORDS = {"of": "*", "times": "*", "plus": "+", "minus": "-"}
_OPERATORS = {*"+-*/^()!%°√,万亿", "//", "mod", "rad"}
_NUMBER = r"(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_GROUPED = r"(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?"
_TOKEN = re.compile(rf"{_GROUPED}|{_NUMBER}|log10|log2|atan2|[a-z_]+|//|\S", re.ASCII)
_REMAINDER = re.compile(r"(?<=\s)%(?=\s+[\d.(])|(?<=\S)%(?=[\d.])|(?<=\))%(?=\()")
_YEAR, _DAY = r"(?:1[5-9]|2[01])\d\d", r"(?:[12]\d|3[01]|0?[1-9])"
_TWO_READINGS = {
    rf"(?<![\d.])(?:{_YEAR}([-/]){_DAY}\1{_DAY}|{_DAY}([-/]){_DAY}\2{_YEAR})(?![\d.])": (
        "{0} may be a date. Use date_calculator for dates. For arithmetic, put spaces around the signs."
    ),
    r"(?<![\w.,])(?<!e[+-])0[\dx]\w*": "{0} is no decimal number. Use no space or leading 0 in a number.",
    r"%\s*[\d.(]|\s%\s*-": "That % may be a percentage or a remainder. Write 15% * 200, or 15 mod 4.",
    r"!!": "!! may be a double factorial. Write out the product, or write (3!)!.",
}


def tokenize(expression: str, symbols: Container[str] = ()) -> list[str]:
    """`symbols` are single characters that stand for the results of earlier steps."""
    text = _normalise(expression)
    for pattern, advice in _TWO_READINGS.items():
        if found := re.search(pattern, text):
            raise ToolError(advice.format(found[0]))
    tokens: list[str] = []
    takes_several = [False]  # for each open bracket
    for token in _TOKEN.findall(text):
        if "," in token[1:] and takes_several[-1]:
            one, several = token.replace(",", ""), token.replace(",", ", ")
            raise ToolError(f"{token} may be one number or several. Write {one}, or {several} with spaces.")
        if token == "(":
            takes_several.append(bool(tokens) and tokens[-1] in TAKES_SEVERAL)
        elif token == ")" and len(takes_several) > 1:
            takes_several.pop()
        tokens.append(token if token in symbols else _known(_WORDS.get(token, token[0] + token[1:].replace(",", ""))))
    return tokens


def plain_characters(text: str) -> str:
    # These come first, because NFKC would turn 2³ into 23, log₂8 into log28, and 1½ into 11/2.
    text = re.sub("[¹²³⁰-ⁿʰ-ʸˡ-ˣᵃ-ᵡᶜᶠᶻ]+", r"^(\g<0>)", text)
    text = re.sub("[₀-₉ₐ-ₜᵢ]+", r"_\g<0> ", text)
    text = re.sub(r"(?:(?<![\d.])(\d+) ?)?([¼-¾⅐-⅞])", lambda match: f"({match[1] or 0}+{match[2]})", text)
    return unicodedata.normalize("NFKC", text)


def _normalise(expression: str) -> str:
    text = re.sub(r"-?[\d.]+(?:e[+-]\d+)? \(exactly (-?\d+/\d+)\)", r"(\1)", expression)  # a result of its own
    text = re.sub(r"log_(2|10)\b", r"log\1", plain_characters(text).lower())
    text = re.sub(r"\(\s*\[([^][]*)\]\s*\)", r"(\1)", text)  # max([1, 2]) means max(1, 2)
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    text = re.sub(r"(?<=[\d)%])(?<!\b0) ?x ?(?=[\d(])", "*", text)  # any other x is an unknown
    return _REMAINDER.sub(" mod ", text.strip().lstrip("=").rstrip("=?。 "))


def _known(token: str) -> str:
    if token in _OPERATORS or token in FUNCTIONS or token in CONSTANTS or re.fullmatch(_NUMBER, token, re.ASCII):
        return token
    raise ToolError(
        f"The calculator does not know {token!r}. Use no units, and define each name first, as in a = 3; b = a * 2. "
        "It has + - * / ^ % and functions such as sqrt, log, sin, round, min and max. "
        "It cannot solve for an unknown. If you have an equation, solve it yourself in your thought, step by step."
    )
