"""What the computations share: comparing SymPy's values, reading them as real numbers, and writing them out."""

import re
from collections.abc import Iterable
from typing import Any

import sympy
from sympy import Expr, Symbol


def symbols(expressions: Iterable[sympy.Basic]) -> list[Symbol]:
    return sorted({symbol for one in expressions for symbol in one.free_symbols}, key=str)


def is_zero(value: Expr) -> bool:
    return bool(sympy.simplify(value) == 0 or (value.is_number and value.is_finite and abs(value.evalf(40)) < 1e-30))


def neatest(value: Expr) -> Expr:
    return min(value, sympy.simplify(value), key=sympy.count_ops)


def plain(value: Any) -> str:
    """In the notation that the tools read, and that a textbook would recognise."""
    if isinstance(value, sympy.MatrixBase):
        value = value.applyfunc(sympy.simplify).tolist()
    names = {"log": "ln", "oo": "∞", "zoo": "undefined", "nan": "undefined", "I": "i", "E": "e", "Abs": "abs"}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), sympy.sstr(value).replace("**", "^"))


def shown(value: Expr) -> str:
    if value.has(sympy.RootOf):
        return f"about {plain(value.evalf(10, chop=True))}"
    if value.is_number and value.is_finite and not all(part.is_Integer for part in value.as_real_imag()):
        decimal = re.sub(r"(?<=\d)\.0+\b|(\.\d*[1-9])0+\b", r"\1", plain(value.evalf(10, chop=True)))
        return f"{plain(value)} ≈ {decimal}"
    return plain(value)


def with_real_roots(value: Expr, *, in_pieces: bool = False) -> Expr:
    """To SymPy, (-8)^(1/3) is complex. At school it is -2. Integrals and equations do better with `in_pieces`."""

    def real(power: Expr) -> Expr:
        base, exponent = power.args
        if in_pieces:
            return sympy.Piecewise((power, base >= 0), ((-1) ** exponent.p * (-base) ** exponent, True))
        return sympy.sign(base) ** (exponent.p % 2) * sympy.Abs(base) ** exponent

    return value.replace(lambda part: part.is_Pow and is_odd_root(part.exp) and not part.base.is_positive, real)


def is_odd_root(exponent: Expr) -> bool:
    return bool(exponent.is_Rational and exponent.q > 1 and exponent.q % 2)


def is_not_real(value: Expr) -> bool:
    return bool(value.is_number and value.evalf(30, chop=True).is_real is not True)
