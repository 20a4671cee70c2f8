"""Exercise 2: a tool, and the code that calls it. README.md says what to do."""

from collections.abc import Callable

Tools = dict[str, Callable[..., object]]


def days_between(start: str, end: str) -> int:
    """?"""
    raise NotImplementedError


def run_action(reply: str, tools: Tools) -> str | None:
    """Run the tool that `reply` asks for, and return its result as a text. Return None if it asks for none.

    A request is a line such as this one:

        Action: days_between {"start": "2030-01-01", "end": "2030-03-01"}
    """
    raise NotImplementedError
