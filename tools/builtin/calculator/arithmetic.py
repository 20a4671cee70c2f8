"""The calculator's numbers and functions. A value stays an exact fraction for as long as it can."""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce

from runtime.errors import ToolError

Number = Fraction | float

MAX_DIGITS = 4000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_MAX_FACTORIAL = 1400  # the largest round number whose factorial fits in MAX_DIGITS
_SHOWN_DIGITS = 15


def too_large() -> ToolError:
    return ToolError(f"The number is too large (the limit is {MAX_DIGITS} digits). Use logarithms instead.")


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def checked(value: Number | int) -> Number:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise too_large()
        return value
    if _bits(exact := Fraction(value)) > _MAX_BITS:
        raise too_large()
    return exact


def read_number(token: str) -> Number:
    if abs(int(token.partition("e")[2] or 0)) > MAX_DIGITS:
        raise too_large()
    return checked(Fraction(Decimal(token)))


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        root = base if exponent.denominator == 1 else _exact_root(base, exponent.denominator)
        may_fit = root is not None and (_bits(root) - 1) * abs(exponent.numerator) <= _MAX_BITS
        if root is not None and may_fit and _bits(exact := root**exponent.numerator) <= _MAX_BITS:
            return exact
        if base < 0 and exponent.denominator % 2:
            size = _inexact_power(-base, exponent)
            return -size if exponent.numerator % 2 else size
    return _inexact_power(base, exponent)


def _inexact_power(base: Number, exponent: Number) -> float:
    """In extra digits, since the exponent multiplies the error of rounding the base, as in (1 + 1/n)^n."""
    if base <= 0:
        return math.pow(base, exponent)
    digits = Context(prec=40 + int(math.log10(abs(float(exponent)) + 1)), traps=[])
    precise = (digits.divide(*number.as_integer_ratio()) for number in (base, exponent))
    if (result := float(digits.power(*precise))) == 0:
        raise ToolError("The result is too close to zero to show. Use logarithms instead.")
    return result


def _exact_root(value: Fraction, degree: int) -> Fraction | None:
    if degree > 64 or (value < 0 and degree % 2 == 0):
        return None
    top, bottom = (_integer_root(part, degree) for part in abs(value).as_integer_ratio())
    root = Fraction(top if value > 0 else -top, bottom)
    return root if root**degree == value else None


def _integer_root(number: int, degree: int) -> int:
    """Rounded down, by Newton's method from above."""
    root = 1 << -(-number.bit_length() // degree)
    while root and (closer := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = closer
    return root


def _settled(value: Number) -> Fraction:
    """An inexact value as it is shown, so that 2.9999999999999996 does not round down to 2."""
    return Fraction(Decimal(show(value))) if isinstance(value, float) else value


def _lacks_last_digits(value: Number) -> bool:
    """Rounding such a value would pass its unknown digits off as exact zeros."""
    return isinstance(value, float) and abs(value) >= 10**_SHOWN_DIGITS


def _rounding(direction: Callable[[Fraction], int]) -> Callable[[Number], Number]:
    return lambda value: value if _lacks_last_digits(value) else Fraction(direction(_settled(value)))


def quotient(dividend: Number, divisor: Number) -> Number:
    return FUNCTIONS["floor"](dividend / divisor)


def remainder(dividend: Number, divisor: Number) -> Number:
    ratio = dividend / divisor
    if _lacks_last_digits(ratio):
        raise ToolError("That number is too large and inexact to have a known remainder.")
    return Fraction(0) if _settled(ratio).denominator == 1 else dividend % divisor


def _whole(value: Number) -> int:
    if _settled(value).denominator != 1:
        raise ToolError(f"That function needs a whole number, not {show(value)}.")
    return int(_settled(value))


def factorial(value: Number) -> Number:
    if value > _MAX_FACTORIAL:
        raise too_large()
    return Fraction(math.factorial(_whole(value)))


def _arrangements(count: Callable[[int, int], int], *, symmetric: bool) -> Callable[[Number, Number], Number]:
    def bounded(total: Number, chosen: Number) -> Number:
        n, k = _whole(total), _whole(chosen)
        if k <= n and (min(k, n - k) if symmetric else k) * n.bit_length() > 10 * _MAX_BITS:
            raise too_large()
        return Fraction(count(n, k))

    return bounded


def _round(value: Number, places: Number = Fraction(0)) -> Number:
    """Halves round away from zero, as taught at school."""
    scale = Fraction(power(Fraction(10), Fraction(_whole(places))))
    if _lacks_last_digits(value * scale):
        return value
    rounded = Fraction(math.floor(abs(_settled(value) * scale) + Fraction(1, 2))) / scale
    return -rounded if value < 0 else rounded


def _log(value: Number, base: Number | None = None) -> float:
    if base is None:
        raise ToolError("log has two usual bases. Write ln(x), log10(x) or log(x, base).")
    if isinstance(value, Fraction) and value.denominator == 1:
        return math.log(value.numerator, base)  # an integer may be too large for a float
    return math.log(value, base)


def _circular(function: Callable[[float], float]) -> Callable[[Number], float]:
    """pi is inexact, so sin(pi) would come out as 1e-16, and tan(pi/2) as 1e16."""

    def snapped(angle: Number) -> float:
        if isinstance(angle, Fraction) and abs(angle) > math.tau:
            raise ToolError(f"Degrees or radians? Write {show(angle)}° or {show(angle)} rad.")
        result = function(float(angle))
        if abs(result) > 1e15:
            raise ValueError
        return 0.0 if abs(result) < 1e-15 * math.fabs(angle) < 1e-12 else result

    return snapped


CONSTANTS: dict[str, Number] = {"pi": math.pi, "e": math.e, "tau": math.tau}
TAKES_SEVERAL: dict[str, Callable[..., Number]] = {
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
    "gcd": lambda *values: Fraction(math.gcd(*map(_whole, values))),
    "lcm": lambda *values: reduce(lambda a, b: checked(math.lcm(_whole(a), _whole(b))), values),
    "comb": _arrangements(math.comb, symmetric=True),
    "perm": _arrangements(math.perm, symmetric=False),
    "pow": power,
    "round": _round,
    "log": _log,
    "hypot": math.hypot,
    "atan2": math.atan2,
}
FUNCTIONS: dict[str, Callable[..., Number]] = {
    **TAKES_SEVERAL,
    **{name: _circular(getattr(math, name)) for name in ("sin", "cos", "tan")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "sinh", "cosh", "tanh", "exp")},
    **{name: getattr(math, name) for name in ("degrees", "radians")},
    **{name: _rounding(getattr(math, name)) for name in ("floor", "ceil", "trunc")},
    "int": _rounding(math.trunc),
    "sqrt": lambda value: power(value, Fraction(1, 2)),
    "cbrt": lambda value: power(value, Fraction(1, 3)),
    "ln": lambda value: _log(value, math.e),
    "log2": lambda value: _log(value, 2),
    "log10": lambda value: _log(value, 10),
    "abs": abs,
    "factorial": factorial,
}


def show(value: Number) -> str:
    """All the digits of an exact result; 15 of any other, with the fraction when that is short."""
    if isinstance(value, float):
        return f"{value + 0.0:.{_SHOWN_DIGITS}g}"
    top, bottom = map(Decimal, value.as_integer_ratio())
    if value.denominator == 1 or 10**60 % value.denominator == 0:
        return f"{Context(prec=MAX_DIGITS + 100).divide(top, bottom):f}"
    rounded = f"{Context(prec=_SHOWN_DIGITS).divide(top, bottom):g}"
    return f"{rounded} (exactly {value})" if _bits(value) <= 100 else rounded
