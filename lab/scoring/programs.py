"""Scoring an answer by running it: a Python function against tests, or an expression against its target."""

import re
import secrets
from collections.abc import Sequence
from fractions import Fraction

from agent.answers.code import as_imported, code_in
from agent.answers.kinds import Verdict
from agent.answers.statements import claimed, from_the_end, marked, plain
from runtime.errors import Refusal, ToolError
from runtime.i18n import t
from runtime.settings import get_settings
from runtime.text.strings import one_line
from tools.builtin.calculator.tool import evaluate
from tools.builtin.sandbox.common import Limits
from tools.builtin.workspace.python import sandbox_of

TEST_LIMITS = Limits(seconds=10)

_NOT_IN_MONTY = re.compile(r"NotImplementedError: .*(?:monty|not (?:yet )?support)|ModuleNotFoundError", re.IGNORECASE)


async def passes_tests(reply: str, setup: str, tests: str) -> Verdict:
    if not (code := code_in(reply)).strip():
        return Verdict()
    settings, proof = get_settings(), secrets.token_hex(8)  # code that exits early has not passed
    program = "\n".join([setup.rstrip(), as_imported(code), tests, f"print('{proof}')"])
    try:
        output = (await sandbox_of(settings).run(program, {}, TEST_LIMITS)).output
    except (Refusal, ToolError) as error:
        return Verdict(False, code, one_line(str(error), 200))
    if proof in output.splitlines():
        return Verdict(True, code)
    failure = one_line(output.strip().rpartition("\n")[2], 200)
    if settings.sandbox == "monty" and _NOT_IN_MONTY.search(failure):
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
