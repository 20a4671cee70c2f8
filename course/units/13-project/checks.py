import json
import re
from pathlib import Path
from typing import Any

from agent.core.agent import Agent
from course.checking import expect_in, expect_that
from llm.messages import text_of
from llm.scripted import ScriptedLLM
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.threads import run_blocking
from tools.tool import Tool
from tools.tool_manager import ToolManager


def _a_boat(code: Any) -> tuple[str, int]:
    """Its name and its deposit."""
    boats = json.loads(Path(code.__file__).with_name("shop.json").read_bytes())["boats"]
    name = list(boats)[-1]
    return name, boats[name]["deposit"]


def _question(code: Any) -> str:
    """It names a real boat, because an agent may search before it asks the model."""
    name, _ = _a_boat(code)
    return f"How much is the deposit for the {name}?" if name.isascii() else f"{name}的押金是多少？"


def _kinds(code: Any) -> list[type[Agent]]:
    classes = [value for value in vars(code).values() if isinstance(value, type) and value.__module__ == code.__name__]
    return [kind for kind in classes if issubclass(kind, Agent)]


def _sent(code: Any) -> str:
    """All that the agent sends to a model that never helps. Any paradigm may be used, so no more is asked of it."""

    def calculator(expression: str) -> str:
        """Work out an expression."""
        return "0"

    llm = ScriptedLLM(["Final answer: 1"] * 30)
    agent = _kinds(code)[-1](llm=llm, tools=ToolManager([calculator, *getattr(code, "__tools__", ())]))
    try:
        run_blocking(agent.solve(RunContext(task=_question(code), isolated=True), _question(code)))
    except ModelError:
        expect_that("len(requests)", len(llm.requests), len(llm.requests) <= 30, "<= 30")
    return "\n".join(text_of(message) for request in llm.requests for message in request["messages"])


def has_an_agent(code: Any) -> None:
    expect_that("agents", _kinds(code), _kinds(code), "[HelpDesk]")


def has_usable_tools(code: Any) -> None:
    tools = list(getattr(code, "__tools__", ()))
    expect_that("__tools__", tools, all(callable(tool) or isinstance(tool, Tool) for tool in tools), "[function, ...]")
    ToolManager(tools)


def passes_the_question_on(code: Any) -> None:
    expect_in("messages", _sent(code), [_question(code)])


def knows_the_shop(code: Any) -> None:
    if not getattr(code, "__tools__", ()):
        expect_in("messages", _sent(code), [str(_a_boat(code)[1])])


def writes_readable_names(code: Any) -> None:
    sent = _sent(code)
    expect_that("messages", sent, not re.search(r"\\u[0-9a-f]{4}", sent), "json.dumps(..., ensure_ascii=False)")
