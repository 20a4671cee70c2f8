"""Mathematics as people and models write it, read into SymPy objects.

SymPy's own `sympify` and `parse_expr` run their text as Python. This parser only ever builds the objects listed here.
"""

import re
from collections.abc import Callable
from typing import ClassVar

import sympy
from sympy import Expr

from runtime.errors import ToolError
from tools.builtin.calculator.notation import plain_characters
from tools.builtin.calculator.parser import Operators, Parser
from tools.builtin.math.values import is_odd_root

MAX_CHARACTERS = 1000

_INVERTIBLE = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "sech", "csch")
_SAME_NAME = (*_INVERTIBLE, "exp", "log", "sqrt", "floor", "factorial", "binomial", "gcd", "lcm")
FUNCTIONS: dict[str, Callable[..., Expr]] = {
    **{name: getattr(sympy, name) for name in _SAME_NAME},
    **{prefix + name: getattr(sympy, f"a{name}") for name in _INVERTIBLE for prefix in ("a", "arc")},
    "cosec": sympy.csc,
    "ln": sympy.log,
    "lg": lambda value: sympy.log(value, 10),
    "log10": lambda value: sympy.log(value, 10),
    "log2": lambda value: sympy.log(value, 2),
    "cbrt": lambda value: _raised(value, sympy.Rational(1, 3)),
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
}
CONSTANTS = {
    "pi": sympy.pi,
    "e": sympy.E,
    "i": sympy.I,
    **dict.fromkeys(("oo", "inf", "infinity"), sympy.oo),
}
RELATIONS = {"=": sympy.Eq, "<": sympy.Lt, ">": sympy.Gt, "<=": sympy.Le, ">=": sympy.Ge}
_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "theta": "θ", "lambda": "λ", "mu": "μ", "phi": "φ", "omega": "ω"}
_SPELLINGS = {
    "\\left": "", "\\right": "", "\\cdot": "*", "\\times": "*", "\\infty": " oo ", "\\leq": "<=", "\\geq": ">=",
    "\\": " ", "$": "", "**": "^", "==": "=", "×": "*", "·": "*", "⋅": "*", "÷": "/", "⁄": "/", "−": "-", "–": "-",
    "≤": "<=", "≥": ">=", "π": " pi ", "∞": " oo ", "√": " sqrt ", "[": "(", "]": ")", "{": "(", "}": ")", "math.": "",
}  # fmt: skip
_NAMES = "|".join(sorted([*FUNCTIONS, *(name for name in CONSTANTS if name[1:]), *_GREEK], key=len, reverse=True))
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,3}(?![\w.]))?"
_VARIABLE = r"[A-Za-zα-ω](?:_?[0-9]+|_[a-z])?"
_TOKEN = re.compile(rf"{_NUMBER}|(?i:{_NAMES})|{_VARIABLE}|[<>]=|\S")


def expression(text: str) -> Expr:
    unnamed = re.sub(r"^\s*(y|[fgh]\(\w\))\s*=(?!=)", "", text)  # "f(x) = ..." only names the expression
    return _Parser(_tokens(unnamed)).whole()


def relations(text: str) -> list[sympy.Rel]:
    """An equation or inequality, or a chain such as 1 < x < 5. An expression alone is taken to equal zero."""
    parser = _Parser(_tokens(text))
    left, chain = parser.sum(), []
    while sign := parser.take(*RELATIONS):
        chain.append(RELATIONS[sign](left, left := parser.sum(), evaluate=False))
    parser.expect("")
    return chain or [sympy.Eq(left, 0, evaluate=False)]


def variable(text: str) -> sympy.Symbol:
    if not isinstance(symbol := expression(text), sympy.Symbol):
        raise ToolError(f"{text!r} is not a variable. Use one letter, such as x. e and i are constants.")
    return symbol


def _raised(base: Expr, exponent: Expr) -> Expr:
    return (-1) ** exponent.p * (-base) ** exponent if base.is_negative and is_odd_root(exponent) else base**exponent


def _tokens(text: str) -> list[str]:
    if len(text) > MAX_CHARACTERS:
        raise ToolError(f"The expression is over {MAX_CHARACTERS} characters. Work it out in parts.")
    text = plain_characters(text)
    braced = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
    while (plainer := re.sub(rf"\\[dt]?frac{braced}{braced}", r"((\1)/(\2))", text)) != text:
        text = plainer
    if re.search(r"\\sqrt\[|!!", text):
        raise ToolError("Write a root as a power, such as x^(1/3), and write out a double factorial.")
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    if re.search(r"\bd[a-z]?/d[a-z]\b", text):
        raise ToolError("Leave out d/dx. Give the function alone to differentiate.")
    if re.search(r"e\^-?(?!pi|ln|lg|oo)(?:\d+|[a-z])[a-z](?![a-z])", text):
        raise ToolError("That could mean two things. Write e^(2x), or e^2 * x.")
    text = re.sub(r"log(\d+)(?= *\(| +\d)", r"log_\1 ", text)  # log5(25)
    text = re.sub(r"log(?=\d)(?!(?:2|10) *[a-z])", "log ", text)  # log100 is not log10 of 0
    # Letters side by side are a product, as in 4ac. But a word is more likely a mistake than a*p*p*l*e.
    for word in re.findall(r"[A-Za-z]+\(?", re.sub(_NAMES, " ", text, flags=re.IGNORECASE)):
        if len(word) > 3 or word in ("f(", "g("):
            raise ToolError(f"{word!r} is not known. Use one letter for a variable, and * between variables.")
    return [token.lower() if token[1:].isalpha() else token for token in _TOKEN.findall(text)]


class _Parser(Parser[Expr]):
    max_nesting = 40
    advice = "Write plain mathematics, such as 3x^2 + sin(x)."
    suffixes: ClassVar[Operators] = {
        "!": sympy.factorial,
        "°": lambda value: value * sympy.pi / 180,
        "%": lambda value: value / 100,
    }
    raised = staticmethod(_raised)
    _open_bars = 0

    def starts_a_factor(self) -> bool:
        return self.next == "(" or self.next[:1].isalpha() or (self.next == "|" and not self._open_bars)

    def operand(self) -> Expr:
        if self.take("|"):
            self._open_bars += 1
            inside = self.sum()
            self.expect("|")
            self._open_bars -= 1
            return sympy.Abs(inside)
        if name := self.take(*FUNCTIONS):
            return self._call(name)
        if name := self.take(*CONSTANTS):
            return CONSTANTS[name]
        if self.next in _GREEK or re.fullmatch(_VARIABLE, self.next):
            name = self.take(self.next)
            return sympy.Symbol(_GREEK.get(name, name.replace("_", "") if name[-1].isdigit() else name))
        if re.fullmatch(_NUMBER, self.next):
            return sympy.Rational(self.take(self.next))
        raise self.unexpected("a number or a variable")

    def _call(self, name: str) -> Expr:
        base = [self.signed()] if name == "log" and self.take("_") else []  # log_2 8
        power = self.signed() if self.take("^") else sympy.S.One  # sin^2 x
        if power.is_negative:
            raise ToolError(f"{name}^-1 could mean two things. Write a{name}(x) or 1/{name}(x).")
        if self.next == "(":
            arguments = self.arguments()
        else:
            arguments = [self.signed()]
            while name != "sqrt" and re.fullmatch(f"{_VARIABLE}|pi", self.next):  # sin 2x
                arguments[0] *= self.power()
            if name != "sqrt" and self.next == "(":
                raise ToolError(f"That could mean two things. Put the whole argument of {name} in brackets.")
        arguments += base
        if len(arguments) not in {"log": (1, 2), "binomial": (2,), "gcd": (2,), "lcm": (2,)}.get(name, (1,)):
            raise ToolError(f"{name} does not take {len(arguments)} arguments.")
        return FUNCTIONS[name](*arguments) ** power
