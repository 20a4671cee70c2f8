"""The last line of a math answer: finding it, checking that a tool gave it, and writing it in the user's language."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agent.prompts import prompt
from runtime.chinese import script_of
from runtime.context import RunContext
from runtime.events import Json, ToolRequest, ToolResult
from tools.builtin.math.toolset import formula_agrees
from tools.builtin.notation import plain_characters

_MARK = re.compile(
    r"(?:the )?[#*_ ]*(?:final answer(?: is\b)?|最[终終]答案[是为為]?)[*_ ]*[:：\n][*_\s]*", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_GIVE_FORMULAS = ("differentiate", "integrate", "simplify")
_NOT_COMPUTING = ("step_decomposer", "formula_lookup")


def split_ending(text: str) -> tuple[str, str]:
    """The explanation, and the final answer, or "" if none is marked. A paragraph after the answer moves before it."""
    if not (marks := list(_MARK.finditer(text))):
        return text, ""
    final, _, afterword = text[marks[-1].end() :].partition("\n\n")
    return f"{text[: marks[-1].start()].strip()}\n\n{afterword}".strip(), final.strip().removesuffix("**")


async def was_computed(ctx: RunContext, final: str) -> bool:
    """A model may call a tool and then miscopy its result, or ignore it."""
    tools = {call.place: call.name for call in ctx.happened(ToolRequest) if call.name not in _NOT_COMPUTING}
    worked = [done for done in ctx.happened(ToolResult) if done.place in tools and not done.is_error]
    formulas = [done.result for done in worked if tools[done.place] in _GIVE_FORMULAS]

    async def compare(_: RunContext) -> list[Json]:
        return [{"agrees": await formula_agrees(final, formulas)}]

    for check in await ctx.lookup("check", compare) if formulas else ():
        if check["agrees"] is not None:
            return bool(check["agrees"])
    return _numbers_agree(final, [done.result for done in worked], ctx.task)


def _numbers_agree(final: str, results: list[str], task: str) -> bool:
    """Each number of `final` is in a result, perhaps rounded, or is repeated from the task."""
    found = [value for result in results for value in _numbers(result)]
    # A power, a subscript or a unit is not part of the value: x_1 = 12 cm^2.
    stated = list(_numbers(re.sub(r"(?<=[A-Za-z])(\^\(?\{?|_?\{?)\d\b", "", plain_characters(final))))
    matched = [number for number in stated if any(_rounds_to(value, number) for value in found)]
    from_the_task = set(_numbers(task))
    return bool(results) and (bool(matched) or not stated) and set(stated) <= set(matched) | from_the_task


def _numbers(text: str) -> Iterator[Decimal]:
    return (Decimal(written.replace(",", "")) for written in _NUMBER.findall(text))


def _rounds_to(value: Decimal, stated: Decimal) -> bool:
    half_a_digit = Decimal(5).scaleb(int(stated.as_tuple().exponent) - 1)
    return any(abs(scaled - stated) <= half_a_digit for scaled in (value, value * 100))  # 0.25 may be given as 25%


def with_ending(ctx: RunContext, explanation: str, final: str, *, computed: bool) -> str:
    warning, ending = prompt(ctx, f"final_answer_{script_of(ctx.task) or 'en'}", answer=final.strip()).split("\n", 1)
    return "\n\n".join(filter(None, [explanation, "" if computed else warning, ending]))
