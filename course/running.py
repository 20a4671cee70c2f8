"""Running a learner's exercise on a real model. It runs as an agent, so it has the usual trace and run file."""

import asyncio
import runpy
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from agent.core.agent import Agent
from agent.core.options import NOT_AN_OPTION
from agent.core.response import Answer
from course.exercises import unit_in
from course.marking.far_side import FILE, described, load
from llm.messages import Message
from runtime.context import RunContext
from runtime.errors import PlaygroundError
from runtime.i18n import t
from runtime.record.run_store import EXERCISE
from runtime.text.text_file import read_text
from runtime.threads import in_thread
from tools.tool_manager import ToolManager

T = TypeVar("T")


class Bench:
    """The real things that a unit's `run.py` hands to the learner's plain functions, which run in another thread."""

    def __init__(self, agent: Agent, ctx: RunContext) -> None:
        self.agent, self.ctx, self._loop = agent, ctx, asyncio.get_running_loop()

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def model(self, messages: list[Message]) -> str:
        with self.ctx.phase("call", str(messages[-1]["content"])) as phase:
            as_written = replace(phase, today="")  # the request is the learner's own, so nothing is added to it
            return self.wait_for(self.agent.ask(as_written, "llm", list(map(dict, messages)))).text

    def model_until(self, stop: str) -> Callable[[list[Message]], str]:
        """The model with a stop sequence. Not every server takes one, so the reply is cut here."""
        return lambda messages: (reply := self.model(messages)).partition(stop)[0].strip() or reply

    def tool(self, function: Callable[..., object]) -> Callable[..., str]:
        """`function`, with each of its calls in the trace."""

        async def call(arguments: dict[str, object]) -> str:
            tools = ToolManager([function])
            return (await tools.run(self.ctx, function.__name__, arguments, await tools.offer(self.ctx))).result

        return lambda **arguments: self.wait_for(call(arguments))


@dataclass(kw_only=True)
class ExerciseAgent(Agent):
    name = EXERCISE

    folder: Path = field(metadata=NOT_AN_OPTION)

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        file, bench = (self.folder / FILE).resolve(), Bench(self, ctx)
        run = runpy.run_path(str(unit_in(self.folder).exercise.folder / "run.py"))["run"]
        try:
            return Answer(
                str(await in_thread(lambda: run(load(file, read_text(file)), bench, task), end_if_abandoned=True))
            )
        except PlaygroundError:
            raise
        except Exception as error:
            problem = t("Your code raised {error}", error=described(error))
            raise PlaygroundError(problem + "\n" + t("`playground learn check` may show why.")) from None
