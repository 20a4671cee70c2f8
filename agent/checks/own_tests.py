"""Tests for an answer that is code: the task's examples, and a few more that the model thinks of."""

import ast
import re
from contextlib import closing, suppress
from dataclasses import dataclass

from pydantic import BaseModel, Field

from agent.answers.code import code_in, names_defined_in
from agent.core.agent import Agent
from agent.prompts import prompt
from llm.messages import dialogue, system, user
from runtime.context import RunContext
from runtime.events import Checked
from runtime.text.strings import head_and_tail
from tools.builtin.sandbox.interpreter import Interpreter
from tools.tool_manager import ToolManager

MAX_TESTS = 5
_OUTCOME = re.compile(r"^test (\d+) (.*)$", re.MULTILINE)
_TEST = """
try:
    _got = {call}
    print("\\ntest {number}", "passed" if {holds} else "gave " + repr(_got)[:200])
except ModuleNotFoundError:
    raise
except Exception as _error:
    print("\\ntest {number}", "raised " + repr(_error)[:200])"""


class Written(BaseModel):
    # A small model that is free to go on writes tests until it reaches the token limit.
    tests: list[str] = Field(description="one assert statement", json_schema_extra={"maxItems": MAX_TESTS})


@dataclass(frozen=True)
class Test:
    call: str
    expected: str
    is_example: bool  # its values stand in the task, so it does not rest on the model's own arithmetic

    def as_code(self, number: int) -> str:
        is_close = f"isinstance(_got, float) and abs(_got - ({self.expected})) < 1e-6"
        return _TEST.format(call=self.call, number=number, holds=f"_got == ({self.expected}) or {is_close}")


class OwnTests:
    def __init__(self, agent: Agent, task: str) -> None:
        self._agent, self._task = agent, task
        self._tests: list[Test] | None = None

    async def run(self, ctx: RunContext, answer: str) -> Checked | None:
        """None if there is nothing to test. The tests are written once, so that every trial faces the same ones."""
        code = own = code_in(answer)
        if own and (given := code_in(self._task)):  # its imports and helpers, and the heading of a bare body
            code = f"{given}\n{own}"
        if self._tests is None:
            names = names_defined_in(own) or names_defined_in(code)[-1:]
            self._tests = await self._write(ctx, names) if names else []
        if not (tests := self._tests):
            return None

        with ctx.phase("testing") as phase:
            program = "\n".join([code, *(test.as_code(number) for number, test in enumerate(tests))])
            with closing(Interpreter(ToolManager(), [])) as python:
                output = (await python.execute(phase, program)).result
            if python.lacked_something:
                phase.notice("The sandbox lacks something that this code needs, so it cannot be tested.")
                return None
            printed = dict(_OUTCOME.findall(output))  # the answer's own code may print such a line too
            outcomes = {test: printed[str(number)] for number, test in enumerate(tests) if str(number) in printed}
            failed = [test for test in tests if outcomes.get(test) != "passed"]
            lines = [f"{one.call} {outcomes[one]}, but should give {one.expected}" for one in failed if one in outcomes]
            lines += [head_and_tail(output, 1000)] * (len(outcomes) < len(tests))  # it did not get to the end
            score = 1 - len(failed) / len(tests)
            lines = lines or [f"{test.call} gave {test.expected}" for test in tests]
            phase.emit(feedback := Checked(passed=not failed, text="\n".join(lines), score=score))
        return feedback

    async def _write(self, ctx: RunContext, names: list[str]) -> list[Test]:
        """The model does not see the attempt, or its tests would repeat the attempt's mistakes."""
        with ctx.phase("tests") as phase:
            request = prompt(phase, "tester_task", task=self._task, names=", ".join(names))
            messages = [system(prompt(phase, "tester")), *dialogue(prompt(phase, "tester_example")), user(request)]
            written = (await self._agent.ask_for(Written, phase, "llm", messages)).tests
        tests = [test for line in written if (test := _as_test(line.strip(), self._task))]
        return list(dict.fromkeys([test for test in tests if test.is_example] or tests))[:MAX_TESTS]


def _as_test(line: str, task: str) -> Test | None:
    with suppress(SyntaxError, ValueError, RecursionError):
        match ast.parse(line).body:
            case [ast.Assert(test=ast.Compare(left=call, ops=[ast.Eq() | ast.Is()], comparators=[value]))]:
                expected = ast.unparse(value)
            case [ast.Assert(test=ast.UnaryOp(op=ast.Not(), operand=ast.Call() as call))]:
                expected = "False"
            case [ast.Assert(test=ast.Call() as call)]:
                expected = "True"
            case _:
                return None
        arguments = [ast.unparse(one) for one in call.args] if isinstance(call, ast.Call) else [ast.unparse(call)]
        in_order = r".{0,40}?".join(rf"(?<![\d.-]){re.escape(_bare(part))}(?!\d)" for part in [*arguments, expected])
        return Test(ast.unparse(call), expected, bool(re.search(in_order, _bare(task))))
    return None


def _bare(text: str) -> str:
    """Without the differences of spelling between a task's example and its copy."""
    return re.sub(r"[^\S\n]", "", text).replace("\n", ";").replace('"', "'").lower()
