from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.context import RunContext
from runtime.errors import ToolError
from tests.support.model import calculate
from tests.support.runs import run
from tools.builtin.calculator import tool


def calculator(expression):
    return tool.calculator(expression, RunContext())


CASES = {
    "739214 * 586037": "433206754918", "0.1 + 0.2": "0.3", "2^100": str(2**100), "2**3**2": "512", "-2^2": "-4",
    "2^-2": "0.25", "1/3": "0.333333333333333 (exactly 1/3)", "1,234 × 5,678": "7006652", "（１２＋３）÷５＝": "3",
    "１，２３４．５*2": "2469", "15%": "0.15", "15% of 200": "30", "10% + 5%": "0.15",
    "1299 * (1 - 15%)": "1104.15", "10 % 3": "1",
    "10 mod -3": "-2", "10%3": "1", "50% - 1": "-0.5", "7 // 2": "3", "7 mod 4": "3",
    "max(1, 234)": "234", "max((1,234), 99)": "1234", "sqrt(1,444)": "38", "round(2.5)": "3", "round(2.675, 2)": "2.68",
    "5!": "120", "2³ + √16": "12", "1½ * 2": "3", "3 x 4": "12", "2(3+4)": "14", "sin(30°)": "0.5", "sin(pi)": "0",
    "log(1000, 10)": "3", "ln(e)": "1", "math.sqrt(2)": "1.4142135623731", "(-8)^(1/3)": "-2", "$1,200 / 4": "300",
    "1.5e3": "1500", "3万 + 5": "30005", "comb(52, 5)": "2598960", "gcd(12, 18)": "6", "1^(10^100)": "1",
    "floor(log10(1000))": "3", "ceil(log2(2^29))": "29", "cbrt(10^60)": str(10**20), "sqrt(0)": "0",
    "sum([1, 2, 3])": "6", "floor(-2.5)": "-3", "1.0001^10000": "2.71814592682522", "1 ½ + 1": "2.5",
    "(1+1e-16)^(1e16)": "2.71828182845905", "max(1, 2) + min(100,20)+80": "102", "log(1000,10)//1": "3",
    "log10(1000) mod 1": "0", "floor(pi*1e18)": "3.14159265358979e+18", "log₂(8)": "3", "-7.5 mod 2": "0.5",
    "3x4": "12", "(1 + 2) x (-4)": "-12", "2026 - 12 - 31": "1983", "sin(10 rad)//1": "-1", "100% - 15% - 5%": "0.8",
    "1,005 * 1e-05": "0.01005", "10x5": "50", "6 / 2 * 3(2)": "18", "1/(1+exp(-800))": "1",
}  # fmt: skip


@pytest.mark.parametrize(("expression", "result"), CASES.items())
def test_arithmetic_as_people_write_it(expression, result):
    assert calculator(expression) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("9**9**9", "too large"),
        ("99999!", "too large"),
        ("1e999999999", "too large"),
        ("comb(10^9, 10^8)", "too large"),
        ("round(1, 10^9)", "too large"),
        ("0.5^(10^9)", "close to zero"),
        ("0x10", "no decimal number"),
        ("1/0", "by zero"),
        ("0^-1", "by zero"),
        ("sqrt(-1)", "no real value"),
        ("tan(90°)", "no real value"),
        ("__import__('os').getcwd()", "does not know"),
        ("2y + 1 = 5", "does not know"),
        ("5!!", "double factorial"),
        *((text, "date_calculator") for text in ("2026-12-31 - 2026-01-01", "2026/3/5 + 30", "31/12/2026")),
        *((text, r"Write 200 \* \(1 . 0.15\)") for text in ("200 + 15%", "200 + (15%)", "200 - (10% + 5%)")),
        *((text, "one number or several") for text in ("max(1,234)", "max(1,234, 5)", "sum([100,200])")),
        *((text, "remainder") for text in ("10 % -3", "15% 200", "15%(200)")),
        *((text, "two readings") for text in ("6/2(1+2)", "1/2pi")),
        ("log(100)", "log10"),
        ("sin(30)", "30° or 30 rad"),
        ("010 + 1", "leading 0"),
        ("1,23", "Expected an operator"),
        ("1 000", "no space"),
        ("max(1,000,2,000)", "one number or several"),
        ("sqrt(1, 2)", "arguments"),
        ("", "Expected a number"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("1+" * 2000, "characters"),
    ],
)
def test_what_cannot_be_computed_is_refused(expression, message):
    with pytest.raises(ToolError, match=message):
        calculator(expression)


@given(st.integers(), st.integers(), st.integers(min_value=1))
def test_it_agrees_with_fractions(a, b, c):
    assert Fraction(calculator(f"({a:,} - {b} / {c}) * {c}")) == a * c - b


PIECES = [*"0129.,()+-*/^%!e√°² ", "sqrt(", "max(", "round(", "log(", "lcm(", "perm(", "pi", "999"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=8))
def test_any_text_gives_a_number_or_a_tool_error(text):
    try:
        assert calculator(text).lstrip("-")[0].isdigit()
    except ToolError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("steps", "results"),
    [
        ("third = 1/3; whole = third * 3", ["third = 0.333333333333333 (exactly 1/3)", "whole = 1"]),
        ("x = 1,200\nsum = x % 7\nsum(x, sum)", ["x = 1200", "sum = 3", "1203"]),
        ("e = -2, E = e^2, times = max(e, E) +\n 1;", ["e = -2", "E = 4", "times = 5"]),
        ("增加＝3万；总数＝增加×2", ["增加 = 30000", "总数 = 60000"]),
        ("n = 2; n = n * 5; 3n", ["n = 2", "n = 10", "30"]),
        ("n = 7; n -= 1 + 1, n /= 2\nint(n)", ["n = 7", "n = 5", "n = 2.5", "2"]),
    ],
)
def test_named_steps(steps, results):
    assert calculator(steps).splitlines() == results


@pytest.mark.parametrize("steps", ["a = b + 1; b = 2", "2a = 6", "a = 1 = 2", "a = x", "3x + 5", "3x-1", "2 * x"])
def test_an_equation_is_not_a_step(steps):
    with pytest.raises(ToolError, match=r"define each name first.*solve it yourself"):
        calculator(steps)


def test_a_name_lasts_for_the_run_and_no_longer(model):
    model.script(calculate("part = 1/3; low = -2"), calculate("whole = part * 3 + low^2"), "5", calculate("part"), "?")
    assert run().tool_calls[1].result == "whole = 5"
    assert run().tool_calls[0].is_error
