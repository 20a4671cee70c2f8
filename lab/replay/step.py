"""Step: pause before each model and tool call, and let the learner look, change it, or take the model's part."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from lab.replay.rewording import RewordingSeam
from lab.report.narration import message_line
from llm.messages import Message, assistant
from llm.prompting.schema_text import inline_references, sketch
from llm.repairs.lenient_json import strict
from llm.repairs.repair import as_call
from runtime.context import Live, Outcome, Request, RunContext
from runtime.errors import RunStopped, UsageError
from runtime.events import Edited, Json, ModelReply, ModelRequest, ToolRequest, ToolResult
from runtime.i18n import t
from runtime.text.strings import EXIT_WORDS, as_keyword

HUMAN = "(the user)"  # in place of a model's name
_STOP = ("q", "stop", *EXIT_WORDS)

AskUser = Callable[[str], Awaitable[str]]


class StepSeam(RewordingSeam):
    """It asks at the terminal. The page overrides the two `at_` methods."""

    def __init__(self, ask_user: AskUser | None = None) -> None:
        super().__init__()
        self._ask_user = ask_user
        self.pausing, self._stopped = True, False
        self._one_at_a_time = asyncio.Lock()  # parallel calls would all ask at once
        self._holder = ""  # the place of the call that has the lock

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        is_inside = self._holder and ctx.place.startswith(f"{self._holder}/")  # a tool that asks the model
        if is_inside or not (self.pausing and isinstance(request, ModelRequest | ToolRequest)):
            return await super().perform(ctx, request, live)
        async with self._one_at_a_time:
            self._holder = ctx.place
            if self._stopped:  # at another call of the same turn
                raise RunStopped
            try:
                return await super().perform(ctx, request, live)
            except RunStopped:
                self._stopped = True
                raise

    async def decide(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        async def timed(ctx: RunContext, request: Request) -> Outcome:
            with ctx.stopwatch.held(False):
                return await live(ctx, request)

        if not (self.pausing and isinstance(request, ModelRequest | ToolRequest)):
            return await live(ctx, request)
        at_call: Any = self.at_model_call if isinstance(request, ModelRequest) else self.at_tool_call
        with ctx.stopwatch.held():
            return cast(Outcome, await at_call(ctx, request, timed))

    async def at_model_call(
        self, ctx: RunContext, request: ModelRequest, live: Live[ModelRequest, ModelReply]
    ) -> ModelReply:
        if not (self.pausing and (ask_user := self._ask_user)):
            return await live(ctx, request)
        menu, shown = t("Next: a model call. Enter: go on | r: read the request | a: answer in its place"), ""
        while choice := await self._choose(ask_user, shown + menu, "ra"):
            shown = _request_text(self.rewordings.applied(request)) + "\n" if choice == "r" else ""
            if choice == "a" and (
                message := await _typed(ask_user, f"{reply_hint(request)}\n> ", partial(reply_from, request=request))
            ):
                return given_reply(ctx, message)
        return await live(ctx, request)

    async def at_tool_call(
        self, ctx: RunContext, request: ToolRequest, live: Live[ToolRequest, ToolResult]
    ) -> ToolResult:
        if not (self.pausing and (ask_user := self._ask_user)):
            return await live(ctx, request)
        menu = t(
            "Next: this tool call. Enter: run it | e: edit arguments | o: run, then edit the result | a: give a result"
        )
        while (choice := await self._choose(ask_user, menu, "eoa")) == "e":
            question = f"{json.dumps(request.arguments, ensure_ascii=False)}\n" + t("New arguments, as JSON: ")
            if (arguments := await _typed(ask_user, question, arguments_from)) is not None:
                request = replace(request, arguments=arguments)
                ctx.emit(Edited(part="arguments", value=arguments))
        if choice == "":
            return await live(ctx, request)
        real = await live(ctx, request) if choice == "o" else None
        typed = await ask_user(f"{real.result}\n" + t("New result (empty to keep it): ") if real else t("Result: "))
        return real if real and not typed else given_result(ctx, typed)

    async def _choose(self, ask_user: AskUser, menu: str, letters: str) -> str:
        """One of `letters`, or "" to go on."""
        while True:
            choice = as_keyword(await ask_user(f"{menu} | " + t("c: stop pausing | q: stop the run") + "\n> "))
            if choice in _STOP:
                raise RunStopped
            if choice == "c":
                self.pausing = False
            if choice in ("", "c", *letters):
                return choice.replace("c", "")


def _request_text(request: ModelRequest) -> str:
    lines = [f"[{line.label}] {line.text}" for line in map(message_line, request.messages)]
    tools = [f"[tool] {json.dumps(tool['function'], ensure_ascii=False)}" for tool in request.tools]
    return "\n".join([*tools, *lines])


async def _typed(ask_user: AskUser, question: str, read: Callable[[str], Json]) -> Json | None:
    """It asks until `read` accepts the text. None if nothing is typed."""
    complaint = ""
    while typed := await ask_user(complaint + question):
        try:
            return read(typed)
        except UsageError as error:
            if as_keyword(typed) in _STOP:
                raise RunStopped from None
            complaint = f"{error}\n"
    return None


def reply_hint(request: ModelRequest) -> str:
    if request.schema:
        return t("Reply with JSON of this form: {shape}", shape=sketch(inline_references(request.schema)))
    if request.tools:
        return t('Type the answer, or a tool\'s name and its arguments: calculator {"expression": "1+1"}')
    return t("Type the answer.")


def reply_from(typed: str, request: ModelRequest) -> Message:
    from jsonschema import Draft202012Validator

    if not typed.strip():
        raise UsageError(reply_hint(request))
    if request.schema:
        if problem := next(Draft202012Validator(request.schema).iter_errors(value := arguments_from(typed)), None):
            raise UsageError(problem.message)
        return assistant(json.dumps(value, ensure_ascii=False))
    name, brace, rest = typed.partition("{")
    if brace and name.strip() in (tool["function"]["name"] for tool in request.tools):
        return assistant("") | {
            "tool_calls": [as_call({"name": name.strip(), "arguments": arguments_from(brace + rest)})]
        }
    return assistant(typed)


def arguments_from(typed: str) -> Json:
    if not isinstance(value := strict(typed), dict):
        raise UsageError(t("That is not a JSON object. Use straight double quotes."))
    return value


def given_reply(ctx: RunContext, message: Message) -> ModelReply:
    ctx.emit(Edited(part="reply", value=message_line(message).text))
    return ModelReply(message=message, model=HUMAN)


def given_result(ctx: RunContext, result: str) -> ToolResult:
    ctx.emit(Edited(part="result", value=result))
    return ToolResult(result=result)
