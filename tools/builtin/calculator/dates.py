"""`date_calculator`: the time between two dates, a date some time before or after another, and weekdays."""

import re
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from runtime import clock
from runtime.context import RunContext
from runtime.errors import ToolError
from tools.tool import FunctionTool

Written = Annotated[str, Field(max_length=100)]
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d+) ?[-/.月] ?(\d+) ?[日号號]?")


def date_calculator(
    ctx: RunContext,
    start_date: Written,
    add: int | None = None,
    unit: Literal["days", "weeks", "months", "years"] = "days",
    end_date: Written | None = None,
) -> str:
    """Calendar arithmetic: the days between two dates, a date plus some days, or a date's weekday.

    Args:
        start_date: as YYYY-MM-DD
        add: how much to add, or to take away if negative
        end_date: only to count the days up to a known date
    """
    from dateutil.relativedelta import relativedelta

    today, lines = date.fromisoformat(ctx.today or clock.today()), []

    def shown(day: date) -> str:
        return f"{'today, ' * (day == today)}{day} ({day:%A})"

    try:
        start = _read(start_date, today)
        if add:
            reached = start + relativedelta(**{unit: add})  # type: ignore[arg-type]
            lines.append(f"{abs(add)} {unit} {'after' if add > 0 else 'before'} {shown(start)} is {shown(reached)}.")
        if end_date:
            earlier, later = sorted((start, _read(end_date, today)))
            span = relativedelta(later, earlier)
            lines.append(f"From {shown(earlier)} to {shown(later)} is {(later - earlier).days} days.")
            lines += [f"That is {span.years} years, {span.months} months and {span.days} days."] * bool(span.years)
    except (ValueError, OverflowError) as error:
        raise ToolError(f"That is not a date ({error}). Write each date as YYYY-MM-DD, or as today.") from None
    return "\n".join(lines) or f"That is {shown(start)}."


def _read(written: str, today: date) -> date:
    """A date with no year is in this one. It is read in two ways, which agree unless it is open to doubt."""
    from dateutil.parser import parse

    if (written := written.strip().lower()) == "today":
        return today
    if numbers := _YEAR_FIRST.fullmatch(written):
        return date(*map(int, numbers.groups()))
    if re.search(r"\+|\s-", written):  # the parser would take it for a time zone
        raise ValueError("what is added belongs in the argument add")
    readings = (parse(written, default=datetime(today.year, n, n), dayfirst=n == 3, ignoretz=True) for n in (1, 3))
    first, second = (reading.date() for reading in readings)
    if first != second:
        raise ValueError(f"{written} could be {first} or {second}")
    return first


DATE_CALCULATOR = FunctionTool(date_calculator, example={"start_date": "today", "add": 30})
