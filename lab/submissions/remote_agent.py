"""An agent that stands in for a submission's. It makes the calls that the other process asks for.

So the model's requests, the budget, the world and the run file are all on this side, where the submission cannot reach.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from agent.core.agent import Agent
from agent.core.response import Answer
from lab.projects.plugins import MAX_LOADING_SECONDS
from lab.submissions.process import Process
from llm.backends.base import Unusable
from llm.repairs.lenient_json import lenient
from runtime.context import RunContext
from runtime.errors import ModelError, PlaygroundError, SetUpError
from runtime.events import Json, ModelRequest, Retrieved, StopReason, ToolRequest, ToolResult
from runtime.i18n import t
from runtime.secrets import redact
from runtime.text.strings import as_keyword, head_and_tail
from runtime.workspace.folder import Files
from tools.tool import schema_problems

MAX_MESSAGES = 1000  # from the other process, in one run


class _Asked(BaseModel):
    messages: list[Json]
    tools: list[Json]
    shape: Json | None = Field(alias="schema")
    may_call: bool


class _ModelCall(BaseModel):
    id: int
    model: _Asked
    temperature: float | None = Field(ge=0, le=2)


class _ToolCall(BaseModel):
    id: int
    tool: str
    arguments: Json


class _OwnCall(BaseModel):
    own_call: str
    arguments: Json
    result: str
    is_error: bool


class _Ending(BaseModel):
    error: str | None
    answer: str = ""
    stop_reason: StopReason = "error"


_Message = _ModelCall | _ToolCall | _OwnCall | _Ending
_MESSAGE: TypeAdapter[_Message] = TypeAdapter(_Message)


async def loaded(files: Files, start: str) -> tuple[Process, Json]:
    """A new process that has loaded `start`, and what it says of its agents and tools."""
    process = Process(files)
    try:
        async with asyncio.timeout(MAX_LOADING_SECONDS):
            await process.send({"load": start})
            if "error" in (said := await process.receive()):
                raise PlaygroundError(head_and_tail(str(said["error"]), 1000))
            return process, said
    except BaseException as error:
        process.close()
        if isinstance(error, TimeoutError):
            raise PlaygroundError(
                t("its files were still running after {seconds} s", seconds=MAX_LOADING_SECONDS)
            ) from None
        raise


@dataclass(kw_only=True)
class RemoteAgent(Agent):
    """A subclass is made for each agent of each submission."""

    brings_tools = True
    files: ClassVar[Files]
    start: ClassVar[str]  # the file to load, or a dot for all of them
    number: ClassVar[int]  # of the agent, among those of its submission
    own_tools: ClassVar[Sequence[str]]

    @asynccontextmanager
    async def in_its_process(self) -> AsyncIterator[None]:
        """One for all the turns of a task. It is started before the run, whose time should not include that."""
        try:
            self._process: Process | PlaygroundError = (await loaded(self.files, self.start))[0]
        except PlaygroundError as error:
            self._process = error
        try:
            yield
        finally:
            if isinstance(self._process, Process):
                self._process.close()

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        if isinstance(process := self._process, PlaygroundError):
            raise process
        offered = await self._offer(ctx)
        passed_on = ("tool_names", "max_steps", "temperature", "prompt_overlay")
        options = {name: value for name in passed_on if (value := getattr(self, name)) != getattr(Agent, name)}
        if self.tool_names is not None:
            own = [name for name in self.tool_names if name in self.own_tools]
            options["tool_names"] = [one["function"]["name"] for one in offered] + own
        order = {"agent": self.number, "task": task, "today": ctx.today, "has_a_world": bool(self.opened)}
        await process.send(order | {"options": options, "tools": offered})
        try:
            ending = await self._serve(ctx, process, offered)
        except BaseException:  # it may still be at work, so a later turn cannot use it
            process.close()
            self._process = PlaygroundError(t("An earlier turn has failed."))
            raise
        if ending.stop_reason in ("error", "interrupted"):
            raise PlaygroundError(head_and_tail(ending.error or "?", 1000))
        return Answer(ending.answer, ending.stop_reason)

    async def _offer(self, ctx: RunContext) -> list[Json]:
        if self.tool_names is not None:
            return await self.tools.offer(ctx, [name for name in self.tool_names if name not in self.own_tools])
        if self.own_tools and not self.opened and self.also_tools is not None:
            return await self.tools.offer(ctx, self.also_tools)
        usual = await self.tools.select(ctx)
        return await self.tools.offer(ctx, [name for name, tool in usual.items() if not tool.personal])

    async def _serve(self, ctx: RunContext, process: Process, offered: list[Json]) -> _Ending:
        """One call at a time, which also keeps a submission from flooding the provider."""
        for _ in range(MAX_MESSAGES):
            try:
                message = _MESSAGE.validate_python(await process.receive())
            except ValidationError:
                raise PlaygroundError(t("Its code sent something that makes no sense.")) from None
            if isinstance(message, _Ending):
                return message
            if isinstance(message, _OwnCall):
                _record(ctx, message, offered)
            else:
                work = self._ask(ctx, message) if isinstance(message, _ModelCall) else self._use(ctx, message, offered)
                await process.send({"id": message.id} | await work)
        raise PlaygroundError(t("Its code made over {limit} calls.", limit=MAX_MESSAGES))

    async def _ask(self, ctx: RunContext, call: _ModelCall) -> Json:
        def validate(text: str) -> str:
            if problems := schema_problems(shape or {}, value := lenient(text)):
                listed = "; ".join(f"{field or 'JSON'}: {problem}" for field, problem in problems[:3])
                raise Unusable(listed, f"That reply does not fit the form: {listed}. Reply with the JSON object alone.")
            return json.dumps(value, ensure_ascii=False)

        shape, messages = call.model.shape, self._instructed(ctx, call.model.messages)
        request = ModelRequest(
            role="llm", messages=messages, tools=call.model.tools, schema=shape, may_call=call.model.may_call
        )
        try:
            as_asked = replace(ctx, temperature=call.temperature if self.temperature is None else self.temperature)
            reply = await self.llm.call(as_asked, request, self.model, validate if shape else None)
        except SetUpError:
            raise
        except ModelError as error:
            return {"error": redact(str(error))}
        return {"reply": {"message": reply.message, "truncated": reply.truncated}}

    async def _use(self, ctx: RunContext, call: _ToolCall, offered: list[Json]) -> Json:
        known = len(ctx.happened(Retrieved))
        done = await self.tools.run(ctx, call.tool, call.arguments, offered)
        found = [{"query": one.query, "items": one.items} for one in ctx.happened(Retrieved)[known:]]
        return {"error" if done.is_error else "result": done.result, "retrieved": found}


def _record(ctx: RunContext, call: _OwnCall, offered: list[Json]) -> None:
    """That is only its own word. So it cannot claim to have called one of the marker's tools."""
    if as_keyword(call.own_call) not in (as_keyword(one["function"]["name"]) for one in offered):
        (place := ctx.child("tool")).emit(ToolRequest(name=call.own_call[:64], arguments=call.arguments))
        place.emit(ToolResult(result=head_and_tail(call.result, 12_000), is_error=call.is_error, source=""))
