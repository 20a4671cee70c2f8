"""Scoring an answer by running it: a Python function against tests, or an expression against its target."""

import re
import secrets
from collections.abc import Sequence
from fractions import Fraction

from agent.answers.code import code_in
from agent.answers.statements import claimed, from_the_end, marked, plain
from agent.answers.verdicts import Verdict
from runtime.errors import ToolError
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.text.strings import one_line
from tools.builtin.calculator.tool import evaluate
from tools.builtin.sandbox.common import Limits, TooDeep
from tools.builtin.sandbox.selection import ready_sandbox

TEST_LIMITS = Limits(output_bytes=1_000_000)  # a right function may print as it works


async def passes_tests(reply: str, setup: str, tests: str) -> Verdict:
    if not (code := code_in(reply, tests)).strip():
        return Verdict()
    sandbox, proof = await ready_sandbox(get_settings()), secrets.token_hex(8)  # code that exits early has not passed
    futures = re.findall(r"(?m)^from __future__ .*\n", code)  # they must come first
    parts = [*futures, setup.rstrip(), code.removeprefix("".join(futures)), tests, f"print('\\n{proof}')"]
    try:
        outcome = await sandbox.run("\n".join(parts), {}, TEST_LIMITS)
    except ToolError as error:
        return Verdict(None if isinstance(error, TooDeep) else False, code, one_line(str(error), 200))
    if proof in outcome.output.splitlines():
        return Verdict(True, code)
    failure = one_line(outcome.output.strip().rpartition("\n")[2], 200)
    if "lacking" in outcome.notes:
        return Verdict(None, code, t("This sandbox cannot run it ({reason}). Try SANDBOX=bubblewrap.", reason=failure))
    return Verdict(False, code, failure)


def reaches_target(reply: str, numbers: Sequence[float], target: Fraction) -> Verdict:
    """Right if the expression uses each of `numbers` once, with + - * / and brackets, and equals `target`."""
    reply = re.sub(r"(?<=[\d)] )x(?= [\d(])|(?<=[\d)])x(?=[\d(])|[×·]", "*", plain(reply))
    reply = reply.translate(str.maketrans("÷[]{}", "/()()"))
    stated = marked(reply)
    written = [
        found.strip(" .")
        for sentence in [stated or "", *from_the_end(reply)]
        for found in re.findall(r"[\d(][\d.+\-*/() ]*", claimed(sentence))
        if re.search(r"[\d)] ?[-+*/(] ?[-\d(]", found)
    ]
    if not written:
        return Verdict()
    wanted = sorted(Fraction(str(number)) for number in numbers)
    expression = written[0]
    if not (stated and expression in stated):  # the steps of a check may come after the whole expression
        expression = next((one for one in written if len(_numbers_in(one)) == len(wanted)), expression)
    if _numbers_in(expression) != wanted or re.search(r"\* ?\*|//", expression):
        return Verdict(False, expression, t("It does not use each number once, with only + - * / and brackets."))
    try:
        return Verdict(evaluate(expression, {}) == target, expression)
    except ToolError as error:
        return Verdict(False, expression, str(error))


def _numbers_in(expression: str) -> list[Fraction]:
    return sorted(map(Fraction, re.findall(r"\d{1,99}(?:\.\d{1,99})?", expression)))
