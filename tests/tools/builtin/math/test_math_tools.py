import asyncio

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.errors import ToolError
from runtime.processes.worker_pool import WorkerPool
from tests.support.runs import wait_until
from tools.builtin.math import algebra, toolset
from tools.builtin.math.expression import expression
from tools.builtin.math.formulas import formula_lookup, formulas

CHECKED = " (checked by substitution)"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2x(x+1)", "2*x*(x + 1)"),
        ("b² − 4ac", "-4*a*c + b**2"),
        ("-x^2", "-x**2"),
        ("2^3^2", "512"),
        ("sin 2x cos x", "sin(2*x)*cos(x)"),
        ("sin^2(x) + Sin(30°)", "sin(x)**2 + 1/2"),
        (r"\frac{1}{\sqrt{x}} \cdot \pi", "pi/sqrt(x)"),
        ("f(x) = xe^x", "x*exp(x)"),
        ("２｜x－1｜", "2*Abs(x - 1)"),
        ("0.1 + 1e3 + 50%", "5003/5"),
        ("(-8)^(1/3) + log_{2}(8) + log10(100) + log2 4", "5"),
        ("log100", "log(100)"),
        ("2ˣ + eˣ⁺¹", "2**x + exp(x + 1)"),
        ("log₂8 + log₃(9) + log5(25) + x₁", "x1 + 7"),
        ("asinh(x) + arccot x", "acot(x) + asinh(x)"),
        ("x_1 + x1 + log(8, 2)", "2*x1 + 3"),
    ],
)
def test_notation(written, meant):
    assert str(expression(written)) == meant


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "x.func",
        "lambda: 1",
        "open('f')",
        "2 apples",
        "",
        "(" * 99 + "1",
        "1+" * 600,
        "1 2",
        "e^2x",
        "e^-kt",
        "sin 2(x+1)",
        "sinc(x)",
        "d/dx(x^2)",
    ],
    ids=range(14),
)
def test_what_is_not_mathematics_is_refused(text):
    with pytest.raises(ToolError):
        expression(text)


@given(
    st.lists(st.sampled_from([*"xye12+-*/()|,.=_ ²½°%\\{}'", "sin", "log", "sqrt", "gcd", "\\frac", "oo"]), max_size=9)
)
def test_the_parser_gives_an_expression_or_a_message(parts):
    try:
        assert hasattr(expression("".join(parts)), "free_symbols")
    except ToolError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(
    ("operation", "arguments", "result"),
    [
        ("solve", ["x^2 - 5x + 6 = 0"], f"x = 2{CHECKED}\nx = 3{CHECKED}"),
        ("solve", ["x + y = 5, x - y = 1"], f"x = 3, y = 2{CHECKED}"),
        ("solve", ["sqrt(x + 2) = x"], f"x = 2{CHECKED}"),
        ("solve", ["|x - 1| = 2"], f"x = -1{CHECKED}\nx = 3{CHECKED}"),
        ("solve", ["2^x = 32"], f"x = 5{CHECKED}"),
        ("solve", ["v = u + at", "t"], f"t = (-u + v)/a{CHECKED}"),
        ("solve", ["x + 1 = x"], "There is no solution."),
        ("solve", ["x + y = 1; x + y = 2"], "There is no solution."),
        ("solve", ["2(x + 1) = 2x + 2"], "It is true for every value at which both sides are defined."),
        ("solve", ["x² ≥ 4"], "x in (-∞, -2] or [2, ∞)"),
        ("solve", ["x + y = 10, x - y = 2", "x"], f"x = 6, y = 4{CHECKED}"),
        ("solve", ["I = V/R, V = 12, R = 4", "I"], f"I = 3, R = 4, V = 12{CHECKED}"),
        ("solve", ["x + 1,200 = 1,500"], f"x = 300{CHECKED}"),
        ("solve", ["cbrt(x) = -2"], f"x = -8{CHECKED}"),
        ("solve", ["x^(2/3) = 4"], f"x = -8{CHECKED}\nx = 8{CHECKED}"),
        ("solve", ["x^2 = -1"], f"x = -i{CHECKED}\nx = i{CHECKED}"),
        ("solve", ["sqrt(x - 5) = sqrt(2x - 3)"], "There is no real solution."),
        ("solve", ["sin(x) = 2"], "There is no real solution."),
        ("solve", ["x/(x - 1) = 1/(x - 1)"], "There is no solution."),
        ("solve", ["log_2(x) + log_2(x - 2) = 3"], f"x = 4{CHECKED}"),
        ("solve", ["1 < 2x + 1 <= 5"], "x in (0, 2]"),
        ("differentiate", ["|x|", "", 1, "0"], "sign(x); at x = 0 there is no derivative"),
        ("differentiate", ["ln x", "", 1, "-1"], "1/x; at x = -1 the function is not defined"),
        ("differentiate", ["3cbrt(x)", "", 1, "-8"], "x^(-2/3); at x = -8 it is 1/4 ≈ 0.25"),
        ("integrate", ["(2x+1)dx", "", "0", "1"], "2"),
        ("integrate", ["2a*x da"], "a^2*x + C (checked by differentiating)"),
        ("integrate", ["1/x"], "ln(abs(x)) + C (checked by differentiating)"),
        ("integrate", ["x^n"], "x^(n + 1)/(n + 1) + C (checked by differentiating), where n ≠ -1"),
        ("integrate", ["x^(1/3)", "", "-1", "1"], "0"),
        ("limit", ["1/x^(2/3)", "0"], "∞"),
        ("limit", ["1/x", "0-"], "-∞"),
        ("agrees", ["ln|x| + C", ["ln(abs(x)) + C (checked by differentiating)"]], "yes"),
        ("differentiate", ["x^2 ln x"], "2*x*ln(x) + x"),
        ("differentiate", ["t^3", "", 2, "1/4"], "6*t; at t = 1/4 it is 3/2 ≈ 1.5"),
        ("integrate", ["2x dx"], "x^2 + C (checked by differentiating)"),
        ("integrate", ["e^(-x)", "", "0", "∞"], "1"),
        ("integrate", ["1/x", "", "-1", "1"], "The integral diverges."),
        ("limit", ["(1 + 1/n)^n", "infinity"], "e ≈ 2.718281828"),
        ("limit", ["1/x", "0"], "The limit does not exist: -∞ from the left, ∞ from the right."),
        ("agrees", ["F(x) = x^2 + x + C.", ["7", "x*(x + 1) + C (checked by differentiating)"]], "yes"),
        ("agrees", ["12 cm", ["12"]], "unknown"),
        ("simplify", ["x^2 - 9", "factored"], "(x - 3)*(x + 3)"),
        ("matrix", ["inverse", [[1, 2], [3, 4]]], "[[-2, 1], [3/2, -1/2]] (checked by multiplying)"),
        ("matrix", ["inverse", [[1, 2], [2, 4]]], "It has no inverse: its determinant is 0."),
        ("matrix", ["eigenvalues", [[2, 0], [0, 2]]], "2 (2 times)"),
        ("matrix", ["multiply", [[1, 2]], [["a"], [0.5]]], "[[a + 1]]"),
    ],
)
def test_computations(operation, arguments, result):
    assert getattr(algebra, operation)(*arguments) == result


def test_an_empty_expression_is_refused_with_advice():
    with pytest.raises(ToolError, match="Write plain mathematics"):
        asyncio.run(toolset.simplify(""))


def test_a_computation_that_takes_too_long_is_killed():
    def children():
        return {one for one in psutil.Process().children() if algebra.__name__ in one.cmdline()}

    idle_workers = children()  # of earlier tests
    endless = WorkerPool(algebra.__name__, 1).run({"operation": "simplify", "expression": "9^9^9^9"}, 600)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(endless, 0.3))
    wait_until(lambda: children() <= idle_workers, 10)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("volume of a sphere", "4π r^3/3"),
        ("What is the quadratic formula?", "-b ±"),
        ("畢氏定理", "a^2 + b^2 = c^2"),
        ("等比数列求和公式", "1 - r^n"),
        ("integrating by parts", "uv - ∫"),
        ("zebra", "no such formula"),
    ],
)
def test_formulas_are_found_by_either_name(query, found):
    assert len(formulas()) >= 60
    assert found in formula_lookup(query).splitlines()[0]
