"""Arithmetic as people and models write it, brought down to a few plain tokens."""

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
_WORDS = {"x": "*", "of": "*", "times": "*", "plus": "+", "minus": "-"}
_OPERATORS = {*"+-*/^()!%°√,万亿", "//", "mod"}
_BEFORE_AN_OPERAND = {*"+-*/^(√,", "//", "mod"}
_NO_OPERAND = re.compile(r"\s*(?:$|[+*/^)=,]|-\s)|-")  # 3 x -1 is a product, but 3x-1 and 3x - 1 are not
_NUMBER = r"(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|log10|log2|atan2|[a-z_]+|//|\S", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)(?:\.\d+)?", re.ASCII)
# A % before an operand is the remainder: 10 % 3, 10 % -3. Otherwise it is a percentage: 15% - 3.
_REMAINDER = re.compile(r"%(?=\s*[\d.])|(?<=[\s)])%(?=\s*\()|(?<=\s)%(?=\s*-[\d.(])")


def tokenize(expression: str, symbols: Container[str] = ()) -> list[str]:
    """`symbols` are single characters that stand for the results of earlier steps."""
    text = _normalise(expression)
    if re.search(r"!!|\d%\(", text):
        raise ToolError("That could mean two things. Write out the product, or use mod for a remainder.")
    if re.search(r"(?<![\d.])0x[\da-f]", text):
        raise ToolError("The calculator reads decimal numbers only. For a product, write *.")
    tokens: list[str] = []
    argument_lists: list[str] = []  # for each open bracket: its text if it holds several arguments, else ""
    position = 0
    while match := _TOKEN.search(text, position):
        grouped, arguments = _GROUPED.match(text, match.start()), "".join(argument_lists[-1:])
        if grouped and not (arguments and _separates_arguments(arguments, grouped[0])):
            match = grouped
        token = match[0].replace(",", "") if match is grouped else match[0]
        if token != "x" or _is_between_operands(tokens, text[match.end() :]):  # any other x is an unknown
            token = _WORDS.get(token, token)
        if token == "(":
            argument_lists.append(_bracket_at(text, match.start()) if tokens and tokens[-1] in TAKES_SEVERAL else "")
        elif token == ")":
            argument_lists = argument_lists[:-1]
        tokens.append(token if token in symbols else _known(token))
        position = match.end()
    return tokens


def _is_between_operands(before: list[str], after: str) -> bool:
    return bool(before) and before[-1] not in _BEFORE_AN_OPERAND and not _NO_OPERAND.match(after)


def _bracket_at(text: str, start: int) -> str:
    depth = 0
    for end in range(start, len(text)):
        depth += {"(": 1, ")": -1}.get(text[end], 0)
        if depth == 0:
            return text[start:end]
    return text[start:]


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
    return _REMAINDER.sub(" mod ", text.strip().lstrip("=").rstrip("=?。 "))


def _separates_arguments(arguments: str, digits: str) -> bool:
    """max(1,234) has two arguments, but max(1,234, 99) shows that this writer puts a space between arguments."""
    if ", " in arguments:
        return False
    if ",0" in digits:
        raise ToolError(f"{digits} could be one number or several. Leave out the thousands separators.")
    return True


def _known(token: str) -> str:
    if token in _OPERATORS or token in FUNCTIONS or token in CONSTANTS or re.fullmatch(_NUMBER, token, re.ASCII):
        return token
    raise ToolError(
        f"The calculator does not know {token!r}. Use no units, and define each name first, as in a = 3; b = a * 2. "
        "It has + - * / ^ % and functions such as sqrt, log, sin, round, min and max. "
        "It cannot solve for an unknown. If you have an equation, solve it yourself in your thought, step by step."
    )
