"""The computations themselves. They run in a process of their own, so that one that never ends can be killed."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import sympy
from sympy import Expr, Symbol

from runtime.errors import ToolError
from tools.builtin.math import expression as read

MAX_MATRIX_SIDE = 12
_NO_METHOD = "SymPy found no exact answer to this. Say so, or put the problem another way."


def work(operation: str, **arguments: Any) -> str:
    try:
        return _OPERATIONS[operation](**arguments)
    except NotImplementedError:
        raise ToolError(_NO_METHOD) from None


def solve(equations: str, unknowns: str = "") -> str:
    relations = list(map(read.relation, _separate(equations)))
    present = _symbols(relations)
    wanted = list(map(read.variable, _separate(unknowns))) or present
    if not present or not set(wanted) <= set(present):
        raise ToolError("The equations must hold each unknown, as in 2x + 1 = 7. For arithmetic, use the calculator.")
    if any(not isinstance(one, sympy.Eq) for one in relations):
        return _solve_inequalities(relations, wanted)
    if not unknowns and len(relations) == 1 and Symbol("x") in present:
        wanted = [Symbol("x")]
    differences = [one.lhs - one.rhs for one in relations]
    if all(sympy.simplify(difference) == 0 for difference in differences):
        return "It is true for every value at which both sides are defined."
    solutions = _solutions(differences, wanted)
    if not solutions:
        return "There is no solution."
    lines = [_checked_solution(solution, relations) for solution in solutions]
    if len(wanted) == 1 and any(difference.has(sympy.sin, sympy.cos, sympy.tan) for difference in differences):
        lines.append("A periodic equation has more solutions: add whole periods to these.")
    return "\n".join(lines)


def _solutions(differences: list[Expr], wanted: list[Symbol]) -> list[dict[Symbol, Expr]]:
    """School problems with |x| or an unknown exponent mean real numbers."""
    real = any(
        d.has(sympy.Abs) or any(power.exp.free_symbols for power in d.atoms(sympy.Pow, sympy.exp)) for d in differences
    )
    there = {symbol: Symbol(symbol.name, real=True) for symbol in wanted} if real else {}
    back = {new: old for old, new in there.items()}
    found = sympy.solve([d.subs(there) for d in differences], [there.get(s, s) for s in wanted], dict=True)
    return [{back.get(name, name): value.subs(back) for name, value in one.items()} for one in found]


def _checked_solution(solution: dict[Symbol, Expr], relations: list[sympy.Rel]) -> str:
    sides = [(one.lhs.subs(solution), one.rhs.subs(solution)) for one in relations]
    values = ", ".join(f"{name} = {_shown(value)}" for name, value in solution.items())
    if not all(_is_zero(left - right) for left, right in sides):
        return f"{values} (not confirmed by substitution)"
    return f"{values} (checked by substitution)"


def _solve_inequalities(relations: list[sympy.Rel], wanted: list[Symbol]) -> str:
    if len(_symbols(relations)) != 1:
        raise ToolError("Inequalities can have only one unknown.")
    sets = [sympy.solveset(one.func(one.lhs, one.rhs), wanted[0], sympy.S.Reals) for one in relations]
    if (both := sympy.Intersection(*sets)).has(sympy.ConditionSet) or any(
        one.has(sympy.sin, sympy.cos, sympy.tan)
        for one in relations  # SymPy would give one period alone
    ):
        raise NotImplementedError
    return "There is no solution." if both.is_empty else f"{wanted[0]} in {_intervals(both)}"


def _intervals(numbers: sympy.Set) -> str:
    if isinstance(numbers, sympy.Union):
        return " or ".join(map(_intervals, numbers.args))
    if isinstance(numbers, sympy.Interval):
        opening, closing = "(" if numbers.left_open else "[", ")" if numbers.right_open else "]"
        return f"{opening}{_plain(numbers.start)}, {_plain(numbers.end)}{closing}"
    return _plain(numbers)


def differentiate(expression: str, variable: str | None = None, order: int = 1, at: str | None = None) -> str:
    function, x = _function_of(expression, variable)
    real = Symbol(x.name, real=True)  # or |x| would be differentiated as a complex function
    derivative = _neatest(sympy.diff(function.subs(x, real), real, order).subs(real, x))
    if at is None or (point := read.expression(at)) == x:
        return _plain(derivative)
    return f"{_plain(derivative)}; at {x} = {_plain(point)} it is {_shown(sympy.simplify(derivative.subs(x, point)))}"


def integrate(expression: str, variable: str | None = None, lower: str | None = None, upper: str | None = None) -> str:
    function, x = _function_of(re.sub(r"\s+d[a-z]\s*$", "", expression), variable)
    if lower is None and upper is None:
        if (result := sympy.integrate(function, x)).has(sympy.Integral):
            raise NotImplementedError
        verdict = "checked" if _is_zero(sympy.diff(result, x) - function) else "not confirmed"
        return f"{_plain(result)} + C ({verdict} by differentiating)"
    if lower is None or upper is None:
        raise ToolError("Give both lower and upper, or neither.")
    result = sympy.integrate(function, (x, read.expression(lower), read.expression(upper)))
    if result.has(sympy.Integral):
        if result.free_symbols or not (estimate := result.evalf(10)).is_Number:
            raise NotImplementedError
        return f"about {estimate} (numerical: no exact form was found)"
    return "The integral diverges." if result.has(sympy.nan, sympy.zoo, sympy.AccumBounds) else _shown(_neatest(result))


def limit(expression: str, to: str, variable: str | None = None, side: str = "both") -> str:
    (function, x), point = _function_of(expression, variable), read.expression(to)
    signs = {"left": "-", "right": "+", "both": "+" if point.is_infinite else "-+"}[side]
    values = [sympy.limit(function, x, point, sign) for sign in signs]
    if any(value.has(sympy.Limit) for value in values):
        raise NotImplementedError
    if any(value.has(sympy.AccumBounds, sympy.nan) for value in values):
        return "The limit does not exist: the values do not settle."
    if values[0] != values[-1] and not _is_zero(values[0] - values[-1]):
        return f"The limit does not exist: {_plain(values[0])} from the left, {_plain(values[1])} from the right."
    return _shown(values[0])


def simplify(expression: str, form: str = "simplest") -> str:
    forms = {"simplest": sympy.simplify, "factored": sympy.factor, "expanded": sympy.expand, "partial": sympy.apart}
    return _shown(forms[form](read.expression(expression)))


def matrix(action: str, rows: list[list[str]], other: list[list[str]] | None = None) -> str:
    first = _matrix(rows)
    if action in ("add", "multiply"):
        if other is None:
            raise ToolError("Give the second matrix as other.")
        second = _matrix(other)
        if first.shape != second.shape if action == "add" else first.cols != second.rows:
            raise ToolError(f"The shapes {first.shape} and {second.shape} do not fit.")
        return _plain(first + second if action == "add" else first * second)
    if action in ("rank", "transpose", "rref"):
        return _plain(first.rank() if action == "rank" else first.T if action == "transpose" else first.rref()[0])
    if not first.is_square:
        raise ToolError("That needs a square matrix.")
    if action == "eigenvalues":
        found = first.eigenvals().items()
        return ", ".join(_shown(value) + f" ({count} times)" * (count > 1) for value, count in found)
    if action == "determinant":
        return _shown(sympy.simplify(first.det()))
    if _is_zero(first.det()):
        return "It has no inverse: its determinant is 0."
    inverse = first.inv()
    verdict = "checked" if all(map(_is_zero, first * inverse - sympy.eye(first.rows))) else "not confirmed"
    return f"{_plain(inverse)} ({verdict} by multiplying)"


def agrees(stated: str, results: list[str]) -> str:
    """Whether a formula that the model wrote equals one of the tools' results: yes, no, or unknown."""
    formula, *computed = map(_formula_in, [stated.rpartition("=")[2], *results])
    if formula is None or not (candidates := [one for one in computed if one is not None]):
        return "unknown"
    if not formula.free_symbols & set(_symbols(candidates)):  # a number, perhaps with a unit
        return "unknown"
    return "yes" if any(_is_zero(formula - one) for one in candidates) else "no"


def _formula_in(text: str) -> Expr | None:
    try:
        return read.expression(re.split(r"; at | \((?:checked|not confirmed)", text)[0].strip(" .。`")).subs(
            Symbol("C"), 0
        )
    except ToolError:
        return None


def _matrix(rows: list[list[str]]) -> sympy.Matrix:
    if not (0 < len(rows) <= MAX_MATRIX_SIDE and all(0 < len(row) == len(rows[0]) <= MAX_MATRIX_SIDE for row in rows)):
        raise ToolError(f"A matrix has 1 to {MAX_MATRIX_SIDE} rows and columns, and rows of one length.")
    return sympy.Matrix([[read.expression(str(cell)) for cell in row] for row in rows])


def _separate(text: str) -> list[str]:
    """A comma inside brackets belongs to a function."""
    return [part for part in re.split(r"[;；，\n]|\band\b|,(?![^(]*\))", text) if part.strip()]


def _symbols(expressions: Iterable[sympy.Basic]) -> list[Symbol]:
    return sorted({symbol for one in expressions for symbol in one.free_symbols}, key=str)


def _function_of(text: str, name: str | None) -> tuple[Expr, Symbol]:
    function = read.expression(text)
    present = _symbols([function])
    if name is None and len(present) > 1 and Symbol("x") not in present:
        raise ToolError("Say which letter is the variable.")
    return function, read.variable(name) if name else present[0] if len(present) == 1 else Symbol("x")


def _is_zero(value: Expr) -> bool:
    return bool(sympy.simplify(value) == 0 or (value.is_number and value.is_finite and abs(value.evalf(40)) < 1e-30))


def _neatest(value: Expr) -> Expr:
    return min(value, sympy.simplify(value), key=sympy.count_ops)


def _plain(value: Any) -> str:
    """In the notation that the tools read, and that a textbook would recognise."""
    if isinstance(value, sympy.MatrixBase):
        value = value.applyfunc(sympy.simplify).tolist()
    names = {"log": "ln", "oo": "∞", "zoo": "undefined", "nan": "undefined", "I": "i", "E": "e", "Abs": "abs"}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), sympy.sstr(value).replace("**", "^"))


def _shown(value: Expr) -> str:
    if value.has(sympy.RootOf):
        return f"about {_plain(value.evalf(10))}"
    if value.is_number and value.is_finite and not all(part.is_Integer for part in value.as_real_imag()):
        decimal = re.sub(r"(?<=\d)\.0+\b|(\.\d*[1-9])0+\b", r"\1", _plain(value.evalf(10)))
        return f"{_plain(value)} ≈ {decimal}"
    return _plain(value)


_OPERATIONS: dict[str, Callable[..., str]] = {
    operation.__name__: operation for operation in (solve, differentiate, integrate, limit, simplify, matrix, agrees)
}
