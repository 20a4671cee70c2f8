import re

from course.checking import expect_in, expect_that
from course.marking.project import ProjectCode


def _a_boat(code: ProjectCode) -> tuple[str, int]:
    """Its name and its deposit."""
    name = list(code.shop["boats"])[-1]
    return name, code.shop["boats"][name]["deposit"]


def _question(code: ProjectCode) -> str:
    """It names a real boat, because an agent may search before it asks the model."""
    name, _ = _a_boat(code)
    return f"How much is the deposit for the {name}?" if name.isascii() else f"{name}的押金是多少？"


def has_usable_tools(code: ProjectCode) -> None:
    expect_that("__tools__", code.problem, not re.search("__tools__|docstring|JSON", code.problem), "[function, ...]")


def has_an_agent(code: ProjectCode) -> None:
    expect_that("agents", code.problem, code.agents, "[HelpDesk]")


def passes_the_question_on(code: ProjectCode) -> None:
    expect_in("messages", code.sent(_question(code)), [_question(code)])


def knows_the_shop(code: ProjectCode) -> None:
    if not code.tools:
        expect_in("messages", code.sent(_question(code)), [str(_a_boat(code)[1])])


def writes_readable_names(code: ProjectCode) -> None:
    sent = code.sent(_question(code))
    expect_that("messages", sent, not re.search(r"\\u[0-9a-f]{4}", sent), "json.dumps(..., ensure_ascii=False)")
