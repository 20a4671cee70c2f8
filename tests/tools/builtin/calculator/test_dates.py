import pytest

from runtime.context import RunContext
from runtime.errors import ToolError
from tools.builtin.calculator.dates import date_calculator


def work_out(start, **more):
    return date_calculator(RunContext(today="2027-03-10"), start, **more)


@pytest.mark.parametrize(
    ("start", "more", "result"),
    [
        ("3 March 2027", {"end_date": "18 June 2027"}, "is 107 days"),
        ("2027-06-18", {"end_date": "2027-03-03"}, "From 2027-03-03 (Wednesday) to 2027-06-18 (Friday) is 107 days"),
        ("today", {"end_date": "December 25"}, "is 290 days"),
        ("1951-02-02", {"end_date": "1994-12-01"}, "43 years, 9 months and 29 days"),
        ("2027年1月25日", {"add": 45}, "is 2027-03-11 (Thursday)"),
        ("Today", {"add": -3, "unit": "weeks"}, "before today, 2027-03-10 (Wednesday) is 2027-02-17"),
        ("2028-01-31", {"add": 1, "unit": "months"}, "2028-02-29"),
        ("July 20, 1969", {}, "Sunday"),
        ("2027/03/04", {}, "2027-03-04"),
        ("25/12/2027", {}, "Saturday"),
    ],
)
def test_dates_are_worked_out_exactly(start, more, result):
    assert result in work_out(start, **more)


@pytest.mark.parametrize("start", ["03/04/2027", "2027-02-30", "March 2027", "Friday", "", "10 March 2027 - 5"])
def test_what_is_open_to_doubt_is_refused_with_the_way_to_write_it(start):
    with pytest.raises(ToolError, match="YYYY-MM-DD"):
        work_out(start)


def test_a_result_past_the_calendar_is_refused():
    with pytest.raises(ToolError, match="not a date"):
        work_out("today", add=10**30)
