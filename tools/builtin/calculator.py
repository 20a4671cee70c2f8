"""The calculator: a small recursive-descent parser over exact fractions. Nothing here evaluates Python."""

import re
from collections.abc import Callable

from runtime.errors import ToolError
from tools.builtin import arithmetic
from tools.builtin.arithmetic import CONSTANTS, FUNCTIONS, Number, checked
from tools.builtin.notation import tokenize
from tools.tool import FunctionTool

MAX_CHARACTERS = 2000
MAX_NESTING = 50

_SUFFIXES: dict[str, Callable[[Number], Number]] = {
    "%": lambda value: value / 100,
    "!": arithmetic.factorial,
    "°": FUNCTIONS["radians"],
    "万": lambda value: value * 10**4,
    "亿": lambda value: value * 10**8,
}
_PRODUCTS: dict[str, Callable[[Number, Number], Number]] = {
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "//": arithmetic.quotient,
    "mod": arithmetic.remainder,
}
_NAME = r"[^\W\d]\w*"
_NAMED_STEP = re.compile(rf"\s*({_NAME})\s*[=＝](?=\s*[^\s?？])(.*)", re.DOTALL)
# A comma ends a step only before a named one, and a line break only where no operator joins the two lines.
_BETWEEN_STEPS = re.compile(rf"[;；]|[\n,，](?=\s*{_NAME}\s*[=＝])|(?<=[\w)])\s*\n(?=\s*[\w(])")
_FIRST_SYMBOL = 0xE000  # characters for private use, which no notation has


def calculator(expression: str) -> str:
    """Do arithmetic exactly, never in your head. One call takes named steps: a = 3; b = sqrt(a^2 + 16)."""
    if len(expression) > MAX_CHARACTERS:
        raise ToolError(f"The expression is over {MAX_CHARACTERS} characters. Work it out in parts.")
    results: dict[str, Number] = {}
    lines = []
    for step in [step for step in _BETWEEN_STEPS.split(expression) if step.strip()] or [""]:
        if named := _NAMED_STEP.fullmatch(step):
            results[named[1]] = _evaluate(named[2], results)
            lines.append(f"{named[1]} = {arithmetic.show(results[named[1]])}")
        else:
            lines.append(arithmetic.show(_evaluate(step, results)))
    return "\n".join(lines)


def _evaluate(step: str, results: dict[str, Number]) -> Number:
    """Each name becomes a symbol first, since it may be spelled like a notation: `x`, `sum` or 增加."""
    symbols = {name: chr(_FIRST_SYMBOL + number) for number, name in enumerate(results)}

    def as_symbol(word: re.Match[str]) -> str:
        is_a_call = word[0] in FUNCTIONS and step[word.end() :].startswith("(")
        return f"({symbols[word[0]]})" if word[0] in symbols and not is_a_call else word[0]

    values = {symbol: results[name] for name, symbol in symbols.items()}
    try:
        return _Parser(tokenize(re.sub(_NAME, as_symbol, step), values), CONSTANTS | values).whole()
    except ZeroDivisionError:
        raise ToolError("Division by zero. Check the expression.") from None
    except OverflowError:
        raise arithmetic.too_large() from None
    except ValueError:
        raise ToolError("That has no real value, like sqrt(-1) or log(0). Check the expression.") from None


CALCULATOR = FunctionTool(calculator, example={"expression": "(12 + 30) * 2"})


class _Parser:
    """One method for each level of precedence, loosest first."""

    def __init__(self, tokens: list[str], constants: dict[str, Number]) -> None:
        self._constants = constants
        self._tokens, self._position, self._depth = [*tokens, ""], 0, 0

    def whole(self) -> Number:
        value = self._sum()
        self._expect("")
        return value

    def _sum(self) -> Number:
        value = self._product()
        only_percentages = self._was("%")
        while sign := self._take("+", "-"):
            start, term = self._position, self._product()
            is_percentage = self._was("%") and self._position - start == 2
            only_percentages = only_percentages and is_percentage
            if is_percentage and not only_percentages:
                term *= value  # 200 + 15% is 230, as on a desk calculator
            value = checked(value + term if sign == "+" else value - term)
        return value

    def _product(self) -> Number:
        value = self._signed()
        while operator := self._take(*_PRODUCTS) or self._implied_times():
            value = checked(_PRODUCTS[operator](value, self._signed()))
        return value

    def _implied_times(self) -> str:
        return "*" if self._next in ("(", "√") or self._next in FUNCTIONS or self._next in CONSTANTS else ""

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ToolError(f"The expression is nested over {MAX_NESTING} levels deep. Work it out in parts.")
        if prefix := self._take("+", "-", "√"):
            value = self._signed()
            value = FUNCTIONS["sqrt"](value) if prefix == "√" else -value if prefix == "-" else value
        else:
            value = self._power()
        self._depth -= 1
        return value

    def _power(self) -> Number:
        value = self._atom()
        while suffix := self._take(*_SUFFIXES):
            value = checked(_SUFFIXES[suffix](value))
        return checked(arithmetic.power(value, self._signed())) if self._take("^") else value

    def _atom(self) -> Number:
        if self._take("("):
            value = self._sum()
            self._expect(")")
            return value
        if constant := self._take(*self._constants):
            return self._constants[constant]
        if name := self._take(*FUNCTIONS):
            return self._call(name)
        if self._next[:1].isdigit() or self._next[:1] == ".":
            return arithmetic.read_number(self._take(self._next))
        raise self._unexpected("a number")

    def _call(self, name: str) -> Number:
        self._expect("(")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        self._expect(")")
        try:
            return checked(FUNCTIONS[name](*arguments))
        except TypeError:
            raise ToolError(f"{name} does not take {len(arguments)} arguments.") from None

    @property
    def _next(self) -> str:
        return self._tokens[self._position]

    def _was(self, token: str) -> bool:
        return self._tokens[self._position - 1] == token

    def _take(self, *wanted: str) -> str:
        if self._next not in wanted:
            return ""
        self._position += 1
        return self._tokens[self._position - 1]

    def _expect(self, token: str) -> None:
        if self._next != token:
            raise self._unexpected(repr(token) if token else "an operator")
        self._take(token)

    def _unexpected(self, wanted: str) -> ToolError:
        found = repr(self._next) if self._next else "the end"
        return ToolError(f"Expected {wanted} but found {found}. Write one expression, such as (3 + 4) * 2.")
