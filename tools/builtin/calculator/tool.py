"""The calculator: arithmetic in exact fractions, as one expression or as several named steps."""

import re
from fractions import Fraction
from typing import ClassVar

from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.events import ToolRequest, ToolResult
from tools.builtin.calculator import arithmetic
from tools.builtin.calculator.arithmetic import CONSTANTS, FUNCTIONS, Number
from tools.builtin.calculator.notation import tokenize
from tools.builtin.calculator.parser import Operators, Parser
from tools.tool import FunctionTool

MAX_CHARACTERS = 2000

_NAME = r"[^\W\d]\w*"
_NAMED_STEP = re.compile(rf"\s*({_NAME})\s*[=＝](?=\s*[^\s?？])(.*)", re.DOTALL)
_UPDATE = re.compile(rf"^\s*({_NAME})\s*([-+*/])=(.*)", re.DOTALL)  # total += 5
# A comma ends a step only before a named one, and a line break only where no operator joins the two lines.
_BETWEEN_STEPS = re.compile(rf"[;；]|[\n,，](?=\s*{_NAME}\s*[-+*/]?[=＝])|(?<=[\w)])\s*\n(?=\s*[\w(])")
_FIRST_SYMBOL = 0xE000  # characters for private use, which no notation has


def calculator(expression: str, ctx: RunContext) -> str:
    """Solve a sum or a maths word problem exactly, when all the numbers are given.

    Args:
        expression: one expression, or named steps such as a = 3; b = sqrt(a^2 + 16)
    """
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(f"The expression is over {MAX_CHARACTERS} characters. Work it out in parts.")
    results = _from_earlier_calls(ctx, set(re.findall(_NAME, expression)))
    lines = []
    for step in [step for step in _BETWEEN_STEPS.split(expression) if step.strip()] or [""]:
        if named := _NAMED_STEP.fullmatch(_UPDATE.sub(r"\1 = \1 \2 (\3)", step)):
            results[named[1]] = evaluate(named[2], results)
            lines.append(f"{named[1]} = {arithmetic.show(results[named[1]])}")
        else:
            lines.append(arithmetic.show(evaluate(step, results)))
    return "\n".join(lines)


def _from_earlier_calls(ctx: RunContext, names: set[str]) -> dict[str, Number]:
    """Models expect a name to last for the whole run. It is read from the results, so that it also lasts in a fork."""
    if not names:
        return {}
    places = {call.place for call in ctx.happened(ToolRequest) if call.name == CALCULATOR.name}
    lines = (line for done in ctx.happened(ToolResult) if done.place in places for line in done.result.splitlines())
    shown = {named[1]: named[2] for named in map(_NAMED_STEP.fullmatch, lines) if named and named[1] in names}
    return {name: evaluate(value, {}) for name, value in shown.items()}


def evaluate(step: str, results: dict[str, Number]) -> Number:
    """Each name becomes a symbol first, since it may be spelled like a notation: `x`, `sum` or 增加."""
    symbols = {name: chr(_FIRST_SYMBOL + number) for number, name in enumerate(results)}

    def as_symbol(word: re.Match[str]) -> str:
        is_a_call = word[0] in FUNCTIONS and step[word.end() :].startswith("(")
        return f"({symbols[word[0]]})" if word[0] in symbols and not is_a_call else word[0]

    values = {symbol: results[name] for name, symbol in symbols.items()}
    try:
        return arithmetic.checked(_Parser(tokenize(re.sub(_NAME, as_symbol, step), values), CONSTANTS | values).whole())
    except ZeroDivisionError:
        raise ToolError("Division by zero. Check the expression.") from None
    except OverflowError:
        raise arithmetic.too_large() from None
    except ValueError:
        raise ToolError("That has no real value, like sqrt(-1) or log(0). Check the expression.") from None


CALCULATOR = FunctionTool(calculator, example={"expression": "(12 + 30) * 2"})


class _Percentage(Fraction):
    """A value that was written with %. Any arithmetic on it gives a plain number."""


class _Parser(Parser[Number]):
    max_nesting = 50
    advice = "Write one expression, such as (3 + 4) * 2."
    prefixes: ClassVar[Operators] = {**Parser.prefixes, "√": FUNCTIONS["sqrt"]}
    products: ClassVar[Operators] = {**Parser.products, "//": arithmetic.quotient, "mod": arithmetic.remainder}
    suffixes: ClassVar[Operators] = {
        "%": lambda value: _Percentage(value / 100),
        "rad": float,
        "!": arithmetic.factorial,
        "°": FUNCTIONS["radians"],
        "万": lambda value: value * 10**4,
        "亿": lambda value: value * 10**8,
    }
    raised = staticmethod(arithmetic.power)

    def __init__(self, tokens: list[str], constants: dict[str, Number]) -> None:
        super().__init__(tokens)
        self._constants = constants

    def checked(self, value: Number) -> Number:
        return value if isinstance(value, _Percentage) else arithmetic.checked(value)

    def added(self, so_far: Number, sign: str, term: Number) -> Number:
        total = super().added(so_far, sign, term)
        if isinstance(term, _Percentage) and isinstance(so_far, _Percentage):
            return _Percentage(total)
        if isinstance(term, _Percentage) and so_far != 1:  # in 1 + 15%, the two readings agree
            whole, share = arithmetic.show(so_far), arithmetic.show(term)
            raise ToolError(
                f"A percentage of what? Write {whole} * (1 {sign} {share}) to change {whole} by that share of "
                f"itself, or else {whole} {sign} {share}."
            )
        return total

    def on_a_factor_with_no_sign(self, sign_before: str) -> None:
        if sign_before not in ("", "*"):
            raise ToolError("A form such as 6 / 2(1 + 2) has two readings. Write 6 / (2 * 3), or 6 / 2 * 3.")

    def starts_a_factor(self) -> bool:
        return self.next in ("(", "√") or self.next in FUNCTIONS or self.next in CONSTANTS

    def operand(self) -> Number:
        if constant := self.take(*self._constants):
            return self._constants[constant]
        if name := self.take(*FUNCTIONS):
            arguments = self.arguments()
            try:
                return self.checked(FUNCTIONS[name](*arguments))
            except TypeError:
                raise ToolError(f"{name} does not take {len(arguments)} arguments.") from None
        if self.next[:1].isdigit() or self.next[:1] == ".":
            return arithmetic.read_number(self.take(self.next))
        raise self.unexpected("a number")
