import asyncio
import threading
from typing import Literal

import pytest

from runtime.context import RunContext
from runtime.errors import UsageError
from tests.support.model import act, call
from tests.support.runs import run
from tools.tool import MAX_RESULT_CHARACTERS, FunctionTool, Tool
from tools.tool_manager import ToolManager


def convert(amount: float, ctx: RunContext, json: Literal["km", "mi"] = "km") -> dict:
    """Convert a distance.

    Args:
        amount: how far
    """
    return {"amount": amount, "unit": json, "session": ctx.session}


class Echo(Tool):
    name, description, timeout = "echo", "Echo.", 0.05
    parameters = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}  # noqa: RUF012

    async def run(self, arguments, ctx):
        if arguments["text"] == "hang":
            await asyncio.Event().wait()
        return arguments["text"] or 1 / 0


def use(name, **arguments):
    async def go():
        manager, ctx = ToolManager([convert, Echo()]), RunContext()
        return await manager.run(ctx, name, arguments, await manager.offer(ctx))

    return asyncio.run(go())


def test_a_typed_function_is_a_tool():
    tool = FunctionTool(convert)
    assert tool.description == "Convert a distance."
    assert tool.parameters["required"] == ["amount"]
    assert tool.parameters["properties"] == {
        "amount": {"description": "how far", "type": "number"},
        "json": {"default": "km", "enum": ["km", "mi"], "type": "string"},
    }
    assert use("convert", amount="3").result == '{"amount":3.0,"unit":"km","session":"default"}'


def test_a_function_without_types_or_docstring_is_refused():
    def untyped(x):
        """Has no types."""

    with pytest.raises(UsageError, match="type"):
        FunctionTool(untyped)
    with pytest.raises(UsageError, match="docstring"):
        FunctionTool(lambda: 1)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("convert", {"amount": "far"}, "amount: Input should be a valid number"),
        ("convert", {"amount": 1, "extra": 2}, "extra"),
        ("echo", {"text": 5}, "text: 5 is not of type"),
        ("echo", {"text": ""}, "ZeroDivisionError"),
        ("echo", {"text": "hang"}, "timed out"),
        ("other", {}, "The tools are: convert, echo"),
    ],
)
def test_a_failure_is_a_message_for_the_model(name, arguments, message):
    outcome = use(name, **arguments)
    assert outcome.is_error
    assert message in outcome.result


def test_a_huge_result_keeps_its_head_and_tail():
    result = use("echo", text="HEAD" + "x" * 100_000 + "TAIL").result
    assert (result[:4], result[-4:]) == ("HEAD", "TAIL")
    assert f"{100_008 - MAX_RESULT_CHARACTERS} characters left out" in result


def test_the_calls_of_one_turn_run_at_once(model):
    everyone = threading.Barrier(12, timeout=10)

    def meet(number: int) -> int:
        """Wait for the others."""
        everyone.wait()
        return number

    model.script(act(*(call("meet", {"number": number}) for number in range(12))), "met")
    response = run(tools=ToolManager([meet]), tool_names=None)
    assert [use.result for use in response.tool_calls] == [str(number) for number in range(12)]


def test_a_tool_that_was_not_offered_is_not_run(model):
    model.script(act(call("echo", {"text": "hi"})), "sorry")
    assert "Unknown tool" in run(tools=ToolManager([convert, Echo()]), tool_names=["convert"]).tool_calls[0].result
