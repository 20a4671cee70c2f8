"""Step: pause before each model and tool call, and let the learner look, change it, or take the model's part."""

import asyncio
import json
from dataclasses import replace
from typing import Any, cast

from lab.report.narration import message_line
from llm.messages import Message, assistant
from llm.prompting.schema_text import inline_references, sketch
from llm.repairs.lenient_json import strict
from llm.repairs.repair import as_call
from runtime.context import AskUser, Live, Outcome, Request, RunContext, Seam
from runtime.errors import RunStopped
from runtime.events import Edited, Json, ModelReply, ModelRequest, ToolRequest, ToolResult
from runtime.i18n import t
from runtime.terminal.line_input import EXIT_WORDS
from runtime.text.strings import as_keyword

HUMAN = "(the user)"  # in place of a model's name
_STOP = ("q", "stop", *EXIT_WORDS)


class StepSeam(Seam):
    def __init__(self) -> None:
        self._pausing, self._stopped = True, False
        self._one_at_a_time = asyncio.Lock()  # parallel calls would all ask at once
        self._holder = ""  # the place of the call that has the lock

    async def perform(self, ctx: RunContext, request: Request, live: Live[Request, Outcome]) -> Outcome:
        async def paused(ctx: RunContext, request: Request) -> Outcome:
            if ctx.ask_user and self._pausing and isinstance(request, ModelRequest):
                return cast(Outcome, await self._model_call(ctx, ctx.ask_user, request, cast(Any, live)))
            if ctx.ask_user and self._pausing and isinstance(request, ToolRequest):
                return cast(Outcome, await self._tool_call(ctx, ctx.ask_user, request, cast(Any, live)))
            return await live(ctx, request)

        if not (self._pausing and isinstance(request, ModelRequest | ToolRequest)):
            return await super().perform(ctx, request, live)
        if self._holder and ctx.place.startswith(f"{self._holder}/"):  # a tool that asks the model
            return await super().perform(ctx, request, paused)
        async with self._one_at_a_time:
            self._holder = ctx.place
            if self._stopped:  # at another call of the same turn
                raise RunStopped
            try:
                return await super().perform(ctx, request, paused)
            except RunStopped:
                self._stopped = True
                raise

    async def _model_call(
        self, ctx: RunContext, ask_user: AskUser, request: ModelRequest, live: Live[ModelRequest, ModelReply]
    ) -> ModelReply:
        menu, shown = t("Next: a model call. Enter: go on | r: read the request | a: answer in its place"), ""
        while choice := await self._choose(ask_user, shown + menu, "ra"):
            shown = _request_text(request) + "\n" if choice == "r" else ""
            if choice == "a" and (message := await _typed_reply(ask_user, request)):
                ctx.emit(Edited(part="reply", value=message_line(message).text))
                return ModelReply(message=message, model=HUMAN)
        return await live(ctx, request)

    async def _tool_call(
        self, ctx: RunContext, ask_user: AskUser, request: ToolRequest, live: Live[ToolRequest, ToolResult]
    ) -> ToolResult:
        menu = t(
            "Next: this tool call. Enter: run it | e: edit arguments | o: run, then edit the result | a: give a result"
        )
        while (choice := await self._choose(ask_user, menu, "eoa")) == "e":
            question = f"{json.dumps(request.arguments, ensure_ascii=False)}\n" + t("New arguments, as JSON: ")
            if (arguments := await _typed_object(ask_user, question, {})) is not None:
                request = replace(request, arguments=arguments)
                ctx.emit(Edited(part="arguments", value=arguments))
        if choice == "":
            return await live(ctx, request)
        real = await live(ctx, request) if choice == "o" else None
        typed = await ask_user(f"{real.result}\n" + t("New result (empty to keep it): ") if real else t("Result: "))
        if real and not typed:
            return real
        ctx.emit(Edited(part="result", value=typed))
        return ToolResult(result=typed)

    async def _choose(self, ask_user: AskUser, menu: str, letters: str) -> str:
        """One of `letters`, or "" to go on."""
        while True:
            choice = as_keyword(await ask_user(f"{menu} | " + t("c: stop pausing | q: stop the run") + "\n> "))
            if choice in _STOP:
                raise RunStopped
            if choice == "c":
                self._pausing = False
            if choice in ("", "c", *letters):
                return choice.replace("c", "")


def _request_text(request: ModelRequest) -> str:
    lines = [f"[{line.label}] {line.text}" for line in map(message_line, request.messages)]
    tools = [f"[tool] {json.dumps(tool['function'], ensure_ascii=False)}" for tool in request.tools]
    return "\n".join([*tools, *lines])


async def _typed_reply(ask_user: AskUser, request: ModelRequest) -> Message | None:
    """None if nothing is typed."""
    if request.schema:
        shape = sketch(inline_references(request.schema))
        value = await _typed_object(
            ask_user, t("Reply with JSON of this form: {shape}", shape=shape) + "\n> ", request.schema
        )
        return None if value is None else assistant(json.dumps(value, ensure_ascii=False))
    names = [tool["function"]["name"] for tool in request.tools]
    hint = (
        t('Type the answer, or a tool\'s name and its arguments: calculator {"expression": "1+1"}')
        if names
        else t("Type the answer.")
    )
    complaint = ""
    while True:
        name, brace, rest = (typed := await ask_user(f"{complaint}{hint}\n> ")).partition("{")
        if not (brace and name.strip() in names):
            return assistant(typed) if typed else None
        if isinstance(arguments := strict(brace + rest), dict):
            return assistant("") | {"tool_calls": [as_call({"name": name.strip(), "arguments": arguments})]}
        complaint = _not_an_object()


async def _typed_object(ask_user: AskUser, question: str, schema: Json) -> Json | None:
    """None if nothing is typed."""
    from jsonschema import Draft202012Validator

    complaint = ""
    while typed := await ask_user(complaint + question):
        if as_keyword(typed) in _STOP:
            raise RunStopped
        if not isinstance(value := strict(typed), dict):
            complaint = _not_an_object()
        elif problem := next(Draft202012Validator(schema).iter_errors(value), None):
            complaint = f"{problem.message}\n"
        else:
            return value
    return None


def _not_an_object() -> str:
    return t("That is not a JSON object. Use straight double quotes.") + "\n"
