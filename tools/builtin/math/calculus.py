"""Derivatives, integrals and limits, of real functions."""

import re

import sympy
from sympy import Expr, Symbol

from runtime.errors import ToolError
from tools.builtin.math import expression as read
from tools.builtin.math.values import is_not_real, is_zero, neatest, plain, shown, symbols, with_real_roots

_DIFFERENTIAL = re.compile(r"(?:\\,|[*\s])*d([a-z])\s*$")


def differentiate(expression: str, variable: str = "", order: int = 1, at: str = "") -> str:
    function, x = _function_of(expression, variable)
    real = Symbol(x.name, real=True)  # or |x| would be differentiated as a complex function
    derivative = neatest(sympy.diff(function.subs(x, real), real, order).subs(real, x))
    if not at or (point := read.expression(at)) == x:
        return plain(derivative)
    place, slope = f"{plain(derivative)}; at {x} = {plain(point)}", with_real_roots(derivative)
    if not function.has(sympy.I):
        if is_not_real(with_real_roots(function).subs(x, point)):
            return f"{place} the function is not defined"
        sides = [sympy.limit(slope, x, point, side) for side in "-+"] if function.has(sympy.Abs) else [0, 0]
        if is_not_real(slope.subs(x, point)) or sides[0] != sides[1]:
            return f"{place} there is no derivative"
    return f"{place} it is {shown(sympy.simplify(slope.subs(x, point)))}"


def integrate(expression: str, variable: str = "", lower: str = "", upper: str = "") -> str:
    if written := _DIFFERENTIAL.search(expression := expression.strip().removeprefix("∫")):
        expression, variable = expression[: written.start()] or "1", variable or written[1]
    function, x = _function_of(expression, variable)
    if not lower and not upper:
        return _antiderivative(function, x)
    if not lower or not upper:
        raise ToolError("Give both lower and upper, or neither.")
    result = sympy.integrate(
        with_real_roots(function, in_pieces=True), (x, read.expression(lower), read.expression(upper))
    )
    if result.has(sympy.Integral):
        if result.free_symbols or not (estimate := result.evalf(10)).is_Number:
            raise NotImplementedError
        return f"about {estimate} (numerical: no exact form was found)"
    if result.has(sympy.nan, sympy.zoo, sympy.AccumBounds):
        return "The integral diverges."
    if result.is_finite and is_not_real(result) and not function.has(sympy.I):
        return "The function is not real on the whole of that interval."
    return shown(neatest(result))


def _antiderivative(function: Expr, x: Symbol) -> str:
    if (result := sympy.integrate(function, x)).has(sympy.Integral):
        raise NotImplementedError
    condition = ""
    if isinstance(result, sympy.Piecewise):  # x^n, unless n is -1
        result, holds = result.args[0]
        where = f"{plain(holds.lhs)} ≠ {plain(holds.rhs)}" if isinstance(holds, sympy.Ne) else plain(holds)
        condition = f", where {where}"
    verdict = "checked" if is_zero(sympy.diff(result, x) - function) else "not confirmed"
    real = Symbol(x.name, real=True)
    brought_in = (log for log in result.atoms(sympy.log) - function.atoms(sympy.log) if log.has(x))
    whole = {
        log: sympy.log(sympy.Abs(log.args[0], evaluate=False))
        for log in brought_in
        if not log.args[0].subs(x, real).is_positive
    }
    return f"{plain(result.xreplace(whole))} + C ({verdict} by differentiating){condition}"


def limit(expression: str, to: str, variable: str = "", side: str = "both") -> str:
    if marked := re.fullmatch(r"(.+?)\^?([+⁺⁻-])\s*", to):  # 0+
        to, side = marked[1], "right" if marked[2] in "+⁺" else "left"
    (function, x), point = _function_of(expression, variable), read.expression(to)
    signs = {"left": "-", "right": "+", "both": "+" if point.is_infinite else "-+"}[side]
    values = [sympy.limit(with_real_roots(function), x, point, sign) for sign in signs]
    if any(value.has(sympy.Limit) for value in values):
        raise NotImplementedError
    if any(value.has(sympy.AccumBounds, sympy.nan) for value in values):
        return "The limit does not exist: the values do not settle."
    if values[0] != values[-1] and not is_zero(values[0] - values[-1]):
        return f"The limit does not exist: {plain(values[0])} from the left, {plain(values[1])} from the right."
    return shown(values[0])


def _function_of(text: str, name: str) -> tuple[Expr, Symbol]:
    function = read.expression(text)
    present = symbols([function])
    if not name and len(present) > 1 and Symbol("x") not in present:
        raise ToolError("Say which letter is the variable.")
    return function, read.variable(name) if name else present[0] if len(present) == 1 else Symbol("x")
