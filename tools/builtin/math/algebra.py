"""The door to the computations, and those on expressions and matrices. They run in a process that can be killed."""

import re
from collections.abc import Callable
from typing import Any

import sympy
from sympy import Expr, Symbol

from runtime.errors import ToolError
from tools.builtin.math import expression as read
from tools.builtin.math.calculus import differentiate, integrate, limit
from tools.builtin.math.equations import solve
from tools.builtin.math.values import is_zero, plain, shown, symbols

MAX_MATRIX_SIDE = 12
_NO_METHOD = "SymPy found no exact answer to this. Say so, or put the problem another way."


def work(operation: str, **arguments: Any) -> str:
    try:
        return _OPERATIONS[operation](**arguments)
    except NotImplementedError:
        raise ToolError(_NO_METHOD) from None


def simplify(expression: str, form: str = "simplest") -> str:
    forms = {"simplest": sympy.simplify, "factored": sympy.factor, "expanded": sympy.expand, "partial": sympy.apart}
    return shown(forms[form](read.expression(expression)))


def matrix(action: str, rows: list[list[str]], other: list[list[str]] | None = None) -> str:
    first = _matrix(rows)
    if action in ("add", "multiply"):
        if other is None:
            raise ToolError("Give the second matrix as other.")
        second = _matrix(other)
        if first.shape != second.shape if action == "add" else first.cols != second.rows:
            raise ToolError(f"The shapes {first.shape} and {second.shape} do not fit.")
        return plain(first + second if action == "add" else first * second)
    if action in ("rank", "transpose", "rref"):
        return plain(first.rank() if action == "rank" else first.T if action == "transpose" else first.rref()[0])
    if not first.is_square:
        raise ToolError("That needs a square matrix.")
    if action == "eigenvalues":
        found = first.eigenvals().items()
        return ", ".join(shown(value) + f" ({count} times)" * (count > 1) for value, count in found)
    if action == "determinant":
        return shown(sympy.simplify(first.det()))
    if is_zero(first.det()):
        return "It has no inverse: its determinant is 0."
    inverse = first.inv()
    verdict = "checked" if all(map(is_zero, first * inverse - sympy.eye(first.rows))) else "not confirmed"
    return f"{plain(inverse)} ({verdict} by multiplying)"


def agrees(stated: str, results: list[str]) -> str:
    """Whether a formula that the model wrote equals one of the tools' results: yes, no, or unknown."""
    formula, *computed = map(_formula_in, [stated.rpartition("=")[2], *results])
    if formula is None or not (candidates := [one for one in computed if one is not None]):
        return "unknown"
    if not formula.free_symbols & set(symbols(candidates)):  # a number, perhaps with a unit
        return "unknown"
    return "yes" if any(is_zero(formula - one) for one in candidates) else "no"


def _formula_in(text: str) -> Expr | None:
    """Without what people leave out at will: the constant of integration, and the bars of ln|x|."""
    try:
        formula = read.expression(re.split(r"; at | \((?:checked|not confirmed)", text)[0].strip(" .。`"))
    except ToolError:
        return None
    bare = {
        log: sympy.log(log.args[0].args[0]) for log in formula.atoms(sympy.log) if isinstance(log.args[0], sympy.Abs)
    }
    return formula.xreplace(bare).subs(Symbol("C"), 0)


def _matrix(rows: list[list[str]]) -> sympy.Matrix:
    if not (0 < len(rows) <= MAX_MATRIX_SIDE and all(0 < len(row) == len(rows[0]) <= MAX_MATRIX_SIDE for row in rows)):
        raise ToolError(f"A matrix has 1 to {MAX_MATRIX_SIDE} rows and columns, and rows of one length.")
    return sympy.Matrix([[read.expression(str(cell)) for cell in row] for row in rows])


_OPERATIONS: dict[str, Callable[..., str]] = {
    operation.__name__: operation for operation in (solve, differentiate, integrate, limit, simplify, matrix, agrees)
}
