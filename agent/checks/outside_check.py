"""An agent whose answers are judged by the user's own command or function, and not by a model."""

import asyncio
import inspect
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from agent.answers.code import code_in, names_defined_in
from agent.core.agent import Agent
from agent.core.options import NOT_AN_OPTION
from runtime.context import RunContext
from runtime.errors import Refusal, UsageError
from runtime.events import Checked, Json, Question
from runtime.i18n import t, translate_later
from runtime.processes.child import is_known_to_the_shell, read_up_to, started
from runtime.secrets import redact
from runtime.text.decoding import decode
from runtime.text.strings import head_and_tail
from runtime.threads import in_thread
from tools.approval import require_approval

_MAX_OUTPUT_BYTES = 1_000_000
_FEEDBACK_CHARACTERS = 2000
_NOT_FOUND = (126, 127)  # what a shell returns for a command that it cannot start


@dataclass(kw_only=True)
class CheckedAgent(Agent):
    # It gets the answer on standard input, or the code if the answer has some. It passes with the exit code 0.
    command: str | None = None
    # It gets the answer. It returns True or None if that is right, and otherwise False or what is wrong.
    check: Callable[[str], object] | None = field(default=None, metadata=NOT_AN_OPTION)
    has_check: bool = False  # recorded, because a function cannot be

    def __post_init__(self) -> None:
        super().__post_init__()
        self.has_check = self.has_check or bool(self.command or self.check)
        self._is_trusted = True

    @classmethod
    def from_recorded(cls, options: Json) -> Self:
        agent = super().from_recorded(options)
        agent._is_trusted = False  # a run file may come from anyone
        return agent

    async def check_outside(self, ctx: RunContext, answer: str) -> Checked:
        async def read(ctx: RunContext) -> list[Json]:
            await self._get_consent(ctx)
            try:
                async with asyncio.timeout(seconds := self.llm.settings.tool_timeout):
                    passed, text = await (self._call(self.check, answer) if self.check else self._run_command(answer))
            except TimeoutError:
                passed, text = False, f"The check did not end within {seconds:g} s."
            text = text.strip() or ("" if passed else "The check failed.")
            return [{"passed": passed, "text": head_and_tail(redact(text), _FEEDBACK_CHARACTERS)}]

        (found,) = await ctx.lookup("feedback", read)
        ctx.emit(feedback := Checked(**found, score=found["passed"]))
        return feedback

    async def _get_consent(self, ctx: RunContext) -> None:
        if not (self.command or self.check):
            raise UsageError(t("This run was checked by a Python function, which a run file cannot hold. Run it anew."))
        if not self._is_trusted:
            reason = translate_later("A run file wants to run this command on your computer.")
            try:
                await require_approval(
                    ctx, Question(tool="command", arguments={"command": self.command}, reason=reason)
                )
            except Refusal:
                raise UsageError(t("The run's command was not allowed, so the run cannot go on.")) from None
            self._is_trusted = True

    async def _call(self, check: Callable[[str], object], answer: str) -> tuple[bool, str]:
        try:
            verdict = await in_thread(lambda: check(answer), end_if_abandoned=True)
            verdict = await verdict if inspect.isawaitable(verdict) else verdict
        except AssertionError as error:
            return False, str(error)
        if isinstance(verdict, str):
            return not verdict, verdict
        return verdict is None or bool(verdict), ""

    async def _run_command(self, answer: str) -> tuple[bool, str]:
        if not is_known_to_the_shell(str(self.command)):
            raise UsageError(t("The command cannot be run ({reason}). Correct it.", reason=self.command))
        given = code if names_defined_in(code := code_in(answer)) else answer
        with started(str(self.command), given.encode(), stderr=subprocess.STDOUT) as process:
            output = decode(await read_up_to(process.stdout, _MAX_OUTPUT_BYTES))
            if (exit_code := await in_thread(process.wait)) in _NOT_FOUND:
                raise UsageError(t("The command cannot be run ({reason}). Correct it.", reason=output.strip()))
        return exit_code == 0, output
