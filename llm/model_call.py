"""One model call, from the agent's request to a usable reply, through as many attempts as that takes."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import TypeVar

from llm import grammar, prompted_tools, repair
from llm.assembly import Assembly
from llm.backend import Backend, Refused, Transient, Unusable
from llm.context_window import shrink
from llm.live_text import LiveText
from llm.messages import Message, answered_call, assistant, text_of, user, with_instruction, with_user_text
from llm.miscopied import check_numbers
from llm.providers import Provider
from llm.quirks import REPEATED_CALLS, TOO_LONG, Quirks
from llm.schema_text import inline_references, sketch
from llm.tokens import TokenCounter, lowest_possible
from runtime.context import RunContext, read_prompt
from runtime.errors import ModelError
from runtime.events import Json, ModelReply, ModelRequest, WireReply, WireRequest
from runtime.growing_lists import ForEach
from runtime.i18n import t
from runtime.settings import Settings
from runtime.text import fill, head_and_tail

MAX_RETRIES = 4  # after a failure of the server or the network
MAX_REASKS = 2  # after a reply that cannot be used
MAX_CHANGES = 6  # after a refusal
FIRST_WAIT_SECONDS = 0.5
MAX_REPLY_CHARACTERS = 1_000_000
_BE_BRIEF = "Your last reply hit the length limit and was lost. Reply again, much more briefly."

T = TypeVar("T")


@dataclass(kw_only=True)
class ModelCall:
    ctx: RunContext
    request: ModelRequest
    model: str
    backend: Backend
    provider: Provider
    settings: Settings
    quirks: Quirks
    validate: Callable[[str], str] | None  # for a structured reply: returns its JSON, or raises Unusable
    _failures: Counter[type[Exception]] = field(default_factory=Counter)
    _correction: tuple[str, str] | None = None  # what the model said, and what it is told
    _flatten_calls: bool = False

    def __post_init__(self) -> None:
        self._messages = list(self.request.messages)
        self._counter = TokenCounter(self.settings)

    async def run(self) -> ModelReply:
        began = time.monotonic()
        try:
            async with asyncio.timeout(self.settings.llm_timeout) as self._deadline:
                if window := self.provider.context_tokens:
                    self._fit(window - min(self.settings.llm_max_tokens or window, window // 8))
                while (reply := await self._attempt()) is None:
                    pass
        except TimeoutError:
            raise ModelError(
                t(
                    "The model timed out: no complete reply within {seconds} s. Try again, or raise LLM_TIMEOUT.",
                    seconds=f"{self.settings.llm_timeout:g}",
                )
            ) from None
        return replace(reply, model=self.model, provider=self.provider.name, seconds=round(time.monotonic() - began, 3))

    async def _attempt(self) -> ModelReply | None:
        """Returns None when something has been changed, or waited for, so that another attempt may work."""
        sent, live, said = self._wire_request(), LiveText(self.ctx, labelled=self._prompted), ""
        try:
            raw = await self._send(sent, live)
            said = text_of(raw.message)
            reply = self._read(raw)
        except (Transient, Refused, Unusable) as failure:
            live.discard()
            self._failures[type(failure)] += 1
            if isinstance(failure, Transient):
                await self._wait(failure)
            elif isinstance(failure, Refused):
                self._adapt(str(failure), sent)
            else:
                self._ask_again(failure, said)
            return None
        live.settle(text_of(reply.message))
        return reply

    @property
    def _prompted(self) -> bool:
        wanted = self.quirks.prompted_tools or self._flatten_calls
        return bool(wanted) and not self.request.schema and prompted_tools.applies(self._messages, self.request.tools)

    def _wire_request(self) -> WireRequest:
        messages, tools, schema = self._messages, self.request.tools, self.request.schema
        if schema:
            shape = sketch(inline_references(schema))
            instruction = fill(read_prompt(prompted_tools.PROMPTS / "structured.md"), {"shape": shape})
            messages = with_instruction(messages, instruction)
        elif self._prompted:
            messages = prompted_tools.translate(messages, tools, coached=self.quirks.coached)
            tools = []
        if self._correction:
            said, told = self._correction
            messages = [*messages, assistant(said), user(told)] if said else with_user_text(messages, told)
        return WireRequest(messages=self.quirks.messages(messages), tools=tools, options=self._options())

    def _options(self) -> Json:
        options: Json = {"model": self.model, "stream": True, "stream_options": {"include_usage": True}}
        options |= self.provider.defaults
        if self.settings.llm_max_tokens:
            options[self.quirks.max_tokens_field] = self.settings.llm_max_tokens
        if self.settings.llm_temperature is not None:
            options["temperature"] = self.settings.llm_temperature
        if self.settings.llm_thinking is not None:
            options |= self.provider.thinking(self.settings.llm_thinking)
        return self.quirks.options(options | self._form_of_the_reply() | self.settings.llm_extra_body)

    def _form_of_the_reply(self) -> Json:
        schema, tools, mode = self.request.schema, self.request.tools, self.provider.json_mode
        if mode == "grammar":
            if self.settings.llm_thinking:  # a grammar would also bind the private reasoning
                return {}
            if schema:
                return {"grammar": grammar.for_json(schema)}
            if tools and self._prompted:
                return {"grammar": grammar.for_tool_calls(tools, has_observed=self._messages[-1]["role"] == "tool")}
            return {}
        if schema and mode == "json_schema":
            return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}}
        return {"response_format": {"type": "json_object"}} if schema else {}

    async def _send(self, sent: WireRequest, live: LiveText) -> WireReply:
        self.ctx.emit(sent)
        assembly = Assembly()
        async with aclosing(self.backend.stream(sent.body, background=self.ctx.background)) as chunks:
            async for chunk in chunks:
                try:
                    added = assembly.add(chunk)
                except (AttributeError, LookupError, TypeError):
                    raise Transient(t("the reply was not in the chat format")) from None
                live.add(*added)
                if assembly.size > MAX_REPLY_CHARACTERS:
                    assembly.finish_reason = "length"
                    break
        self.ctx.emit(raw := self._with_usage(sent, assembly))
        if not assembly.had_choices:
            raise Transient(t("the reply was empty, with no choices"))
        if not assembly.is_complete:
            raise Transient(t("the reply was incomplete"))
        return raw

    def _with_usage(self, sent: WireRequest, assembly: Assembly) -> WireReply:
        usage, raw = assembly.usage, WireReply(message=assembly.message(), finish_reason=assembly.finish_reason)
        if not (counted := _number(usage, "prompt_tokens")):
            read = sum(self._for_each(self._counter.message, sent.messages)) + self._counter.tools(sent.tools)
            return replace(raw, input_tokens=read, output_tokens=self._counter.message(raw.message), estimated=True)
        cached = _number(usage.get("prompt_tokens_details"), "cached_tokens") or _number(
            usage, "prompt_cache_hit_tokens"
        )
        if (at_least := sum(self._for_each(lowest_possible, sent.messages))) > max(counted + cached, 1000):
            self.ctx.notice(
                "The server counted {counted} prompt tokens of at least {sent} sent, so it cut the prompt. "
                "Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH), and set LLM_CONTEXT_TOKENS to match.",
                counted=counted,
                sent=at_least,
            )
        written = _number(usage, "completion_tokens")
        return replace(raw, input_tokens=counted, output_tokens=written, cached_tokens=cached)

    def _read(self, raw: WireReply) -> ModelReply:
        if raw.finish_reason == "content_filter":
            raise ModelError(t("The provider's content filter stopped the reply. Reword the task."))
        message = repair.without_thinking(self.ctx, raw.message)
        if raw.finish_reason == "length":
            return self._cut_short(message)
        if self.validate:
            message = {name: value for name, value in message.items() if name != "tool_calls"}
            return ModelReply(message=message | {"content": self.validate(text_of(message))})
        if self._prompted:
            message = prompted_tools.read_reply(message, self.request.tools)
        if prompted_tools.applies(self._messages, self.request.tools):
            message = repair.with_calls_from_text(self.ctx, message, self.request.tools)
        if message.get("tool_calls") and not self.request.tools:
            raise Unusable(t("it called a tool when none was offered"), "There are no tools now. Answer in words.")
        if not message.get("tool_calls") and not text_of(message).strip():
            raise Unusable(t("the reply was empty"), "Your reply was empty. Please reply.")
        if not message.get("tool_calls") and not self._correction:
            check_numbers(self.ctx, text_of(message))
        used_ids = self._for_each(answered_call, self.request.messages)
        return ModelReply(message=repair.with_sound_calls(self.ctx, message, used_ids))

    def _cut_short(self, message: Message) -> ModelReply:
        """Half a tool call is never run, and half an answer is returned only as truncated."""
        if self.validate or not self._correction or self._correction[1] != _BE_BRIEF:
            raise Unusable(t("the reply was cut off at the token limit, LLM_MAX_TOKENS"), _BE_BRIEF)
        text = prompted_tools.partial_words(text_of(message)) if self._prompted else text_of(message)
        return ModelReply(message=assistant(text), truncated=True)

    async def _wait(self, failure: Transient) -> None:
        tries = self._failures[Transient]
        seconds = max(failure.retry_after or 0, FIRST_WAIT_SECONDS * 2 ** (tries - 1) * random.uniform(1, 1.25))
        if tries > MAX_RETRIES or asyncio.get_running_loop().time() + seconds > (self._deadline.when() or 0):
            raise ModelError(
                t("The model call failed (attempts: {tries}): {reason}. Try again later.", tries=tries, reason=failure)
            )
        self.ctx.repair("Trying again in {seconds} s: {reason}.", seconds=round(seconds, 1), reason=str(failure))
        await asyncio.sleep(seconds)

    def _adapt(self, said: str, sent: WireRequest) -> None:
        may_change = self._failures[Refused] <= MAX_CHANGES
        if TOO_LONG.search(said):
            if not (may_change and self._fit(self._count(self._messages) * 2 // 3)):
                raise ModelError(
                    t(
                        "The request is too long for the model's context window ({said}). "
                        "Shorten the task, offer fewer tools, or use a model with a larger window.",
                        said=said,
                    )
                )
        elif REPEATED_CALLS.search(said) and not self._prompted and may_change:
            self._flatten_calls = True
            self.ctx.repair("The server refused repeated tool calls in the history, so they are sent as text.")
        elif not (
            may_change and self.quirks.learn(self.ctx, said, sent, may_prompt=self.settings.llm_tool_mode == "auto")
        ):
            raise ModelError(
                t("The server refused the request ({said}). Check the model's name and the LLM_ settings.", said=said)
            )

    def _ask_again(self, failure: Unusable, said: str) -> None:
        if self._failures[Unusable] > MAX_REASKS:
            raise ModelError(
                t("The model gave no usable reply: {reason}. Try again, or use another model.", reason=failure)
            )
        self.ctx.repair("Asking again: {reason}.", reason=str(failure))
        self._correction = (
            "" if failure.correction == _BE_BRIEF else head_and_tail(said.strip(), 1000),
            failure.correction,
        )

    def _count(self, messages: list[Message]) -> int:
        return self._counter.messages(messages) + self._counter.tools(self.request.tools)

    def _for_each(self, function: Callable[[Message], T], messages: Sequence[Message]) -> Sequence[T]:
        """The results are kept for the run's next call, which will send the same messages and a few more."""
        return self.ctx.keep(function.__qualname__, lambda: ForEach(function))(messages)

    def _fit(self, budget: int) -> bool:
        smaller = shrink(self._messages, budget, self._count)
        if smaller is self._messages:
            return False
        self._messages = smaller
        self.ctx.repair("Older messages or long tool results were cut to fit the context window.")
        return True


def _number(counts: object, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return value if isinstance(value, int) else 0
