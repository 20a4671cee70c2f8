"""Noticing a long number that the model has copied wrongly from a tool's result.

A model reads 9815396 as the tokens 981, 539 and 6. To write 9,815,396 it has to regroup the digits, and a small one
often slips. The model is only asked to look again, since the other number may be what it meant.
"""

import re
from difflib import SequenceMatcher

from agent.prompts import prompt
from runtime.context import RunContext
from runtime.events import ToolResult

_LONG_NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3}){1,12}|\d{5,40})(?!\d)", re.ASCII)
_LATEST_RESULTS = 4
_SIMILAR = 0.7  # about two wrong digits in seven


def advice_on_numbers(ctx: RunContext, answer: str) -> str:
    """For a number that no tool gave, but that is nearly one that a tool did give. Otherwise it is empty."""
    if not (stated := _long_numbers(answer)):
        return ""
    results = " ".join(done.result for done in ctx.happened(ToolResult)[-_LATEST_RESULTS:] if not done.is_error)
    given, asked = _long_numbers(results), _long_numbers(ctx.task)
    left_out = [number for number in given if number not in stated and number not in asked]
    for number in (number for number in stated if number not in given and number not in asked):
        if any(_may_be_rounded(number, source, results) for source in given):
            continue
        for source in reversed(left_out):
            if abs(len(number) - len(source)) <= 1 and SequenceMatcher(None, number, source).ratio() >= _SIMILAR:
                ctx.repair("{number} looks like a wrong copy of the result {source}", number=number, source=source)
                return prompt(ctx, "miscopied", number=number, source=source)
    return ""


def _long_numbers(text: str) -> list[str]:
    digits = (found.replace(",", "") for found in _LONG_NUMBER.findall(text))
    return [number for number in digits if len(number) >= 5][-50:]


def _may_be_rounded(number: str, source: str, results: str) -> bool:
    unit: int = 10 ** (len(number) - len(number.rstrip("0")))
    has_decimals = re.search(rf"{source}\.\d", results.replace(",", "")) is not None
    return abs(int(number) - int(source)) < unit + has_decimals
