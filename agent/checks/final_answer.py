"""The last line of a math answer: finding it, checking that a tool gave it, and writing it in the user's language."""

import re
from fractions import Fraction

from agent.prompts import prompt
from runtime.context import RunContext
from runtime.events import Json, ToolRequest, ToolResult
from runtime.text.chinese import script_of
from tools.builtin.calculator.notation import plain_characters
from tools.builtin.math.toolset import formula_agrees

_MARK = re.compile(
    r"(?:the )?[#*_ ]*(?:final answer(?: is\b)?|最[终終]答案[是为為]?)[*_ ]*[:：\n][*_\s]*", re.IGNORECASE
)
_END_OF_ANSWER = re.compile(r"\n\n(?!\s*(?:\d+[.)]|[-*]) )")  # a list goes on past a blank line
_NUMBER = re.compile(r"(?:(?<![\w)])-)?\d{1,400}(?:,\d{3})*(?:\.\d{1,400}|/[1-9]\d{0,400})?%?", re.ASCII)
_NAMED = re.compile(rf"\b([A-Za-z]) ?= ?({_NUMBER.pattern})(?=$|[,;.] |\.$| [(≈]| and | or )", re.ASCII | re.MULTILINE)
_GIVE_FORMULAS = ("differentiate", "integrate", "simplify")
_NOT_COMPUTING = ("step_decomposer", "formula_lookup")


def split_ending(text: str) -> tuple[str, str]:
    """The explanation, and the final answer, or "" if none is marked. A paragraph after the answer moves before it."""
    if not (marks := [mark for mark in _MARK.finditer(text) if not _introduces_the_working(mark)]):
        return text, ""
    final, *afterword = _END_OF_ANSWER.split(text[marks[-1].end() :], maxsplit=1)
    if "**" in marks[-1][0]:
        final = re.sub(r"\*\*(?=[.。]?\s*$)", "", final)
    return "\n\n".join([text[: marks[-1].start()].strip(), *afterword]).strip(), final.strip()


def _introduces_the_working(mark: re.Match[str]) -> bool:
    """As in "Let us find the final answer:", with the steps below."""
    in_a_sentence = re.search(r"\w $", mark.string[: mark.start()] + " " * mark[0].startswith(" "))
    return bool(in_a_sentence) and "\n" in mark[0] and not re.search(r"\bis\b", mark[0])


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
    final, computed = _as_tools_write(final), "\n".join(results)
    solved = _NAMED.findall(computed)
    for name, number in _NAMED.findall(final):
        if (values := [value for known, value in solved if known == name]) and not _is_among(number, values):
            return False
    # A power, a subscript or a unit is not part of the value: x_1 = 12 cm^2.
    if not (stated := _NUMBER.findall(re.sub(r"(?<=[A-Za-z])(\^\(?\{?|_?\{?)\d\b", "", final))):
        return bool(results) and ("=" in final or not solved)
    unmatched = [number for number in stated if not _is_among(number, _NUMBER.findall(computed))]
    return len(unmatched) < len(stated) and set(unmatched) <= set(_NUMBER.findall(task))


def _as_tools_write(text: str) -> str:
    text = re.sub(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", plain_characters(text).replace("−", "-"))
    return re.sub(r"√(\d+)", r"sqrt(\1)", text).strip()


def _is_among(stated: str, found: list[str]) -> bool:
    digits = len(stated.rstrip("%").partition(".")[2]) if "/" not in stated else 9
    scales = (1, 100) if stated.endswith("%") else (1,)  # 0.25 may be given as 25%
    return any(abs(_value(one) * scale - _value(stated)) * 2 * 10**digits <= 1 for one in found for scale in scales)


def _value(number: str) -> Fraction:
    return Fraction(number.replace(",", "").rstrip("%"))


def with_ending(ctx: RunContext, explanation: str, final: str, *, computed: bool) -> str:
    language = script_of(ctx.task, explanation) or "en"
    warning, ending = prompt(ctx, f"final_answer_{language}", answer=final.strip()).split("\n", 1)
    return "\n\n".join(filter(None, [explanation, "" if computed else warning, ending]))
