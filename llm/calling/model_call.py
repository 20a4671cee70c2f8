"""The attempts of one model call. After each failure it waits, changes the request, or asks the model again."""

import asyncio
import time
from collections import Counter
from dataclasses import replace

from llm.backends.base import Backend, Refused, Throttled, Transient, Unusable
from llm.calling.patience import Patience
from llm.calling.reply_reading import BE_BRIEF, Validate, read_reply
from llm.calling.wire_request import RequestWriter
from llm.messages import Message, text_of
from llm.prompting import first_choice
from llm.repairs.context_window import shrink
from llm.repairs.quirks import ABOUT_EARLIER_CALLS, TOO_LONG
from llm.streaming.live_text import LiveText
from llm.streaming.receiving import send
from llm.tokens import TokenCounter
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json, ModelReply, Waiting, WireRequest
from runtime.i18n import t, translate_later
from runtime.text.strings import head_and_tail

MAX_RETRIES = 4  # after a failure of the server or the network
MAX_REASKS = 2  # after a reply that cannot be used
MAX_CHANGES = 6  # after a refusal


class ModelCall:
    def __init__(self, ctx: RunContext, backend: Backend, writer: RequestWriter, validate: Validate | None) -> None:
        self._ctx, self._backend, self._writer, self._validate = ctx, backend, writer, validate
        self._settings, self._counter = writer.settings, TokenCounter(writer.settings)
        self._failures: Counter[type[Exception]] = Counter()
        self._patience = Patience(MAX_RETRIES, self._settings.llm_throttle_wait)

    async def run(self, window: int | None, *, only_the_choice: bool = False) -> ModelReply:
        """With `only_the_choice`, it stops once the writer has the first choice of a tool, and the reply is empty."""
        began, provider = time.monotonic(), self._writer.provider
        try:
            async with asyncio.timeout(self._settings.llm_timeout) as self._deadline:
                if window and self._fit(window - min(self._settings.llm_max_tokens or window, window // 8)):
                    self._say_what_was_cut(window)
                while (reply := await self._attempt()) is None:
                    if only_the_choice and not self._writer.must_choose_first:
                        return ModelReply(message={})
        except TimeoutError:
            raise ModelError(
                t(
                    "The model timed out: no complete reply within {seconds} s. Try again, or raise LLM_TIMEOUT.",
                    seconds=f"{self._settings.llm_timeout:g}",
                )
            ) from None
        return replace(
            reply, model=self._writer.model, provider=provider.name, seconds=round(time.monotonic() - began, 3)
        )

    async def _attempt(self) -> ModelReply | None:
        """Returns None when something has been changed, or waited for, so that another attempt may work."""
        writer, live, written = self._writer, LiveText(self._ctx, labelled=self._writer.tools_are_prompted), ""
        sent = writer.write_the_choice() if writer.must_choose_first else writer.write()
        try:
            if writer.must_choose_first:
                writer.choice = await self._choose(sent)
                return None
            raw = await send(self._ctx, self._backend, sent, live, self._counter)
            written = text_of(raw.message)
            reply = read_reply(self._ctx, raw, self._writer, self._validate)
        except (Transient, Refused, Unusable) as failure:
            live.discard()
            self._failures[type(failure)] += 1
            if isinstance(failure, Transient):
                await self._wait(failure)
            elif isinstance(failure, Refused):
                self._adapt(str(failure), sent)
            else:
                self._ask_again(failure, written)
            return None
        live.settle(text_of(reply.message))
        return reply

    async def _choose(self, sent: WireRequest) -> str:
        whole = replace(self._ctx, is_enough=None)
        unseen = LiveText(replace(whole, listeners=()), labelled=False)  # its words are no part of the reply
        return first_choice.chosen(text_of((await send(whole, self._backend, sent, unseen, self._counter)).message))

    async def _wait(self, failure: Transient) -> None:
        seconds, deadline = self._patience.seconds_to_wait(failure), self._deadline.when() or 0
        values: Json = {"seconds": round(seconds or 0, 1), "reason": str(failure).rstrip(".。")}
        if isinstance(failure, Throttled):
            if seconds is None:
                raise ModelError(
                    t(
                        "The server is limiting requests ({reason}). Try again later, or raise LLM_THROTTLE_WAIT, "
                        "which allows {seconds} s of waiting.",
                        reason=failure,
                        seconds=f"{self._settings.llm_throttle_wait:g}",
                    )
                )
            self._deadline.reschedule(deadline + seconds)  # this time is not the model's
            self._ctx.emit(Waiting(text=translate_later("Trying again in {seconds} s: {reason}."), values=values))
        elif seconds is None or asyncio.get_running_loop().time() + seconds > deadline:
            tries = self._failures.total()
            raise ModelError(
                t("The model call failed (attempts: {tries}): {reason}. Try again later.", tries=tries, reason=failure)
            )
        else:
            self._ctx.repair("Trying again in {seconds} s: {reason}.", **values)
        await asyncio.sleep(seconds)

    def _adapt(self, complaint: str, sent: WireRequest) -> None:
        writer, may_change = self._writer, self._failures[Refused] <= MAX_CHANGES
        may_prompt = self._settings.llm_tool_mode == "auto"
        if TOO_LONG.search(complaint):
            if not (may_change and self._fit(self._count(writer.messages) * 2 // 3)):
                raise ModelError(
                    t(
                        "The request is too long for the model's context window ({complaint}). "
                        "Shorten the task, offer fewer tools, or use a model with a larger window.",
                        complaint=complaint,
                    )
                )
            self._ctx.repair("Older messages or long tool results were cut to fit the context window.")
        elif may_change and writer.quirks.learn(self._ctx, complaint, sent, may_prompt=may_prompt):
            pass
        elif may_change and ABOUT_EARLIER_CALLS.search(complaint) and not writer.calls_as_text:
            writer.calls_as_text = True
            self._ctx.repair("The server refused the earlier tool calls, so they are sent as text.")
        else:
            raise ModelError(
                t(
                    "The server refused the request ({complaint}). Check the model's name and the LLM_ settings.",
                    complaint=complaint,
                )
            )

    def _ask_again(self, failure: Unusable, written: str) -> None:
        if self._failures[Unusable] > MAX_REASKS:
            raise ModelError(
                t("The model gave no usable reply: {reason}. Try again, or use another model.", reason=failure)
            )
        self._ctx.repair("Asking again: {reason}.", reason=str(failure))
        shown_again = "" if failure.correction == BE_BRIEF else head_and_tail(written.strip(), 1000)
        self._writer.correction = shown_again, failure.correction

    def _count(self, messages: list[Message]) -> int:
        return self._counter.messages(messages) + self._counter.tools(self._writer.request.tools)

    def _fit(self, budget: int) -> bool:
        smaller = shrink(self._writer.messages, budget, self._count)
        if smaller is self._writer.messages:
            return False
        self._writer.messages = smaller
        return True

    def _say_what_was_cut(self, window: int) -> None:
        from_ollama = self._writer.provider.name == "ollama" and not self._settings.llm_context_tokens
        self._ctx.repair(
            "Older messages or long tool results were cut to fit a context of {tokens} tokens. "
            "{setting} sets its size.",
            tokens=window,
            setting="OLLAMA_CONTEXT_LENGTH (Ollama) / LLM_CONTEXT_TOKENS" if from_ollama else "LLM_CONTEXT_TOKENS",
        )
