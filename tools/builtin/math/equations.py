"""Solving equations and inequalities. It says that there is no solution only where SymPy has proved that."""

import re

import sympy
from sympy import Expr, Symbol

from runtime.errors import ToolError
from tools.builtin.math import expression as read
from tools.builtin.math.values import is_not_real, is_odd_root, is_zero, plain, shown, symbols, with_real_roots

Solution = dict[Symbol, Expr]

_NONE = "There is no solution."
_PERIODIC = (sympy.sin, sympy.cos, sympy.tan)


def solve(equations: str, unknowns: str = "") -> str:
    relations = [one for text in _separate(equations) for one in read.relations(text)]
    present = symbols(relations)
    wanted = list(map(read.variable, _separate(unknowns))) or present
    if not present or not set(wanted) <= set(present):
        raise ToolError("The equations must hold each unknown, as in 2x + 1 = 7. For arithmetic, use the calculator.")
    if any(not isinstance(one, sympy.Eq) for one in relations):
        return _solve_inequalities(relations, wanted)
    if not unknowns and len(relations) == 1 and Symbol("x") in present:
        wanted = [Symbol("x")]
    if len(relations) > len(wanted):  # "find x" of a system takes finding y too
        wanted += [symbol for symbol in present if symbol not in wanted]
    differences = [one.lhs - one.rhs for one in relations]
    if all(sympy.simplify(difference) == 0 for difference in differences):
        return "It is true for every value at which both sides are defined."
    if not (solutions := _solutions(differences, wanted)):
        return _when_none_was_found(differences, wanted)
    lines = [_checked(solution, differences) for solution in solutions]
    if len(wanted) == 1 and any(difference.has(*_PERIODIC) for difference in differences):
        lines.append("A periodic equation has more solutions: add whole periods to these.")
    return "\n".join(lines)


def _is_algebraic(differences: list[Expr], wanted: list[Symbol]) -> bool:
    return all(difference.is_rational_function(*wanted) for difference in differences)


def _solutions(differences: list[Expr], wanted: list[Symbol]) -> list[Solution]:
    """A school problem with a root, a logarithm, |x| or a sine means real numbers."""
    if _is_algebraic(differences, wanted) or any(difference.has(sympy.I) for difference in differences):
        return list(sympy.solve(differences if differences[1:] else differences[0], wanted, dict=True))
    there = {symbol: Symbol(symbol.name, real=True) for symbol in wanted}
    back = {new: old for old, new in there.items()}
    in_reals = [with_real_roots(difference.subs(there), in_pieces=True) for difference in differences]
    found = sympy.solve(in_reals if in_reals[1:] else in_reals[0], list(back), dict=True)
    solutions = [{back.get(name, name): value.subs(back) for name, value in one.items()} for one in found]
    return [one for one in solutions if not any(_leaves_the_reals(difference, one) for difference in differences)]


def _leaves_the_reals(difference: Expr, solution: Solution) -> bool:
    """Squaring brings in roots at which both sides are the same imaginary number."""
    parts = [part for part in difference.atoms(sympy.Pow, sympy.log) if not (part.is_Pow and is_odd_root(part.exp))]
    return any(is_not_real(with_real_roots(part).subs(solution)) for part in (*solution, *parts))


def _when_none_was_found(differences: list[Expr], wanted: list[Symbol]) -> str:
    algebraic = _is_algebraic(differences, wanted)
    if len(symbols(differences)) == 1:
        numbers = sympy.Intersection(
            *(sympy.solveset(with_real_roots(one), wanted[0], sympy.Reals) for one in differences)
        )
        if isinstance(numbers, sympy.FiniteSet):
            inside = [one for one in numbers if not any(_leaves_the_reals(d, {wanted[0]: one}) for d in differences)]
            numbers = sympy.FiniteSet(*inside)
        if numbers.is_empty:
            return _NONE if algebraic else "There is no real solution."
        if not numbers.has(sympy.ConditionSet, sympy.ImageSet, sympy.Intersection):
            return f"{wanted[0]} in {_intervals(numbers)}"
    elif algebraic and sympy.groebner([one.as_numer_denom()[0] for one in differences], *wanted).exprs == [1]:
        return _NONE
    raise NotImplementedError


def _checked(solution: Solution, differences: list[Expr]) -> str:
    values = ", ".join(f"{name} = {shown(value)}" for name, value in solution.items())
    holds = all(is_zero(with_real_roots(difference).subs(solution)) for difference in differences)
    return f"{values} ({'checked' if holds else 'not confirmed'} by substitution)"


def _solve_inequalities(relations: list[sympy.Rel], wanted: list[Symbol]) -> str:
    if len(symbols(relations)) != 1:
        raise ToolError("Inequalities can have only one unknown.")
    # SymPy would give one period alone, and an odd root for positive numbers alone.
    if any(one.has(*_PERIODIC) or with_real_roots(one.lhs - one.rhs) != one.lhs - one.rhs for one in relations):
        raise NotImplementedError
    sets = [sympy.solveset(one.func(one.lhs, one.rhs), wanted[0], sympy.Reals) for one in relations]
    if (both := sympy.Intersection(*sets)).has(sympy.ConditionSet):
        raise NotImplementedError
    return _NONE if both.is_empty else f"{wanted[0]} in {_intervals(both)}"


def _intervals(numbers: sympy.Set) -> str:
    if isinstance(numbers, sympy.Union):
        return " or ".join(map(_intervals, numbers.args))
    if isinstance(numbers, sympy.Interval):
        opening, closing = "(" if numbers.left_open else "[", ")" if numbers.right_open else "]"
        return f"{opening}{plain(numbers.start)}, {plain(numbers.end)}{closing}"
    return plain(numbers)


def _separate(text: str) -> list[str]:
    """A comma inside brackets belongs to a function, and one in 1,000 to the number."""
    text = re.sub(r"(?<![\d.])[1-9]\d{0,2}(,\d{3})+(?!\d|[^(]*\))", lambda number: number[0].replace(",", ""), text)
    return [part for part in re.split(r"[;；，\n]|\band\b|,(?![^(]*\))", text) if part.strip()]
