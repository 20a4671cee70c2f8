import json
from pathlib import Path
from typing import Any

from agent.core.agent import Agent
from lab.course.checking import expect_in, expect_that
from llm.scripted import ScriptedLLM
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.threads import run_blocking
from tools.tool_manager import ToolManager

_QUESTION = "What does boat number 99 cost?"


def _kinds(code: Any) -> list[type[Agent]]:
    classes = [value for value in vars(code).values() if isinstance(value, type) and value.__module__ == code.__name__]
    return [kind for kind in classes if issubclass(kind, Agent)]


def _requests(code: Any) -> list[Any]:
    """All that the agent sends to a model that never helps. Any paradigm may be used, so no more is asked of it."""

    def calculator(expression: str) -> str:
        """Work out an expression."""
        return "0"

    llm = ScriptedLLM(["Final answer: 1"] * 30)
    agent = _kinds(code)[-1](llm=llm, tools=ToolManager([calculator, *getattr(code, "__tools__", ())]))
    try:
        run_blocking(agent.solve(RunContext(task=_QUESTION, isolated=True), _QUESTION))
    except ModelError:
        expect_that("len(requests)", len(llm.requests), len(llm.requests) <= 30, "<= 30")
    return llm.requests


def has_an_agent(code: Any) -> None:
    expect_that("agents", _kinds(code), _kinds(code), "[HelpDesk]")


def passes_the_question_on(code: Any) -> None:
    expect_in("messages", "\n".join(str(request["messages"]) for request in _requests(code)), [_QUESTION])


def knows_the_shop(code: Any) -> None:
    shop = json.loads(Path(code.__file__).with_name("shop.json").read_bytes())
    told, tools = str(_requests(code)), list(getattr(code, "__tools__", ()))
    expect_that("__tools__", tools, tools or any(name in told for name in shop["boats"]), "[...]")
