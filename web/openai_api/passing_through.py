"""A request for a real model goes on to the owner's provider. The caller pays from their budget, and sees no key."""

import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from fastapi import HTTPException

from course.classroom.allowance import allowed_models
from llm.backends.base import Refused, Throttled, Transient
from llm.llm_client import get_llm_client
from llm.profiles import client_and_model
from llm.streaming.receiving import added_by, paid_for, with_usage
from llm.streaming.streamed_reply import StreamedReply
from llm.tokens import TokenCounter
from runtime.context import RunContext
from runtime.errors import ModelError, OverBudget, PlaygroundError
from runtime.events import Json, WireRequest
from runtime.i18n import t
from runtime.terminal import screen
from web.openai_api.request import WrongField

# Any other field might choose a dearer model or service, or make a gateway call another address.
_PASSED_ON = {
    *("temperature", "top_p", "max_tokens", "max_completion_tokens", "stop", "seed", "presence_penalty"),
    *("frequency_penalty", "tool_choice", "parallel_tool_calls", "response_format", "logprobs", "top_logprobs"),
    *("reasoning_effort", "thinking", "enable_thinking", "chat_template_kwargs"),
}
_OURS = {"model", "messages", "tools", "stream", "stream_options", "user", "metadata", "n"}


async def real_models() -> list[str]:
    """With no model in the settings, the provider's own choice."""
    llm = get_llm_client()
    return allowed_models() if llm.model_for("llm") else [await llm.prepare(RunContext(), None), *allowed_models()]


class PassedThrough:
    def __init__(self, body: Json) -> None:
        given = {name: value for name, value in body.items() if value is not None}
        if unknown := sorted(given.keys() - _PASSED_ON - _OURS) or ["n"] * (given.get("n", 1) != 1):
            raise WrongField(unknown[0], t("this server does not pass this field on. Leave it out"))
        for name in ("messages", "tools"):
            if not (isinstance(listed := given.get(name, []), list) and all(isinstance(one, dict) for one in listed)):
                raise WrongField(name, t("it must be a list of objects"))
        self._given, (self._llm, self._model) = given, client_and_model(body["model"])
        self._reply, self._counter = StreamedReply(), TokenCounter(self._llm.settings)
        self._about = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": body["model"]}

    async def chunks(self) -> AsyncGenerator[Json]:
        """The provider is always asked for a stream, so that a reply which is broken off is counted too."""
        try:
            self._sent, about = await self._request(), self._about | {"object": "chat.completion.chunk"}
            stream = aclosing(self._llm.backend.stream(self._sent.body, background=False))
            async with paid_for(self._sent, self._reply, self._counter), stream as chunks:
                async for chunk in chunks:
                    added_by(chunk, self._reply)
                    if chunk.get("choices"):
                        yield about | {"choices": [{"index": 0} | chunk["choices"][0]]}
            if not self._reply.is_complete:
                raise Transient(t("the reply was incomplete"))
        except (Refused, Transient, PlaygroundError) as failure:
            raise _for_the_caller(failure) from None
        if isinstance(options := self._given.get("stream_options"), dict) and options.get("include_usage"):
            yield about | {"choices": [], "usage": self._usage()}

    def whole(self) -> Json:
        choice = {"index": 0, "message": self._reply.message(), "finish_reason": self._reply.finish_reason or "stop"}
        return self._about | {"object": "chat.completion", "choices": [choice], "usage": self._usage()}

    async def _request(self) -> WireRequest:
        asked = {name: value for name, value in self._given.items() if name in _PASSED_ON}
        ours = {"model": await self._llm.prepare(RunContext(), self._model), "stream": True}
        usual = self._llm.provider.defaults | {"stream_options": {"include_usage": True}}
        options = usual | self._llm.settings.llm_extra_body | asked | ours
        return WireRequest(
            messages=self._given.get("messages", []), tools=self._given.get("tools", []), options=options
        )

    def _usage(self) -> Json:
        raw = with_usage(RunContext(), self._sent, self._reply, self._counter)
        counts = {"prompt_tokens": raw.input_tokens, "completion_tokens": raw.output_tokens}
        return counts | {
            "total_tokens": sum(counts.values()),
            "prompt_tokens_details": {"cached_tokens": raw.cached_tokens},
        }


def _for_the_caller(failure: Exception) -> Exception:
    """A provider's complaint about a key may quote a part of it, so that is only shown to the owner."""
    if isinstance(failure, OverBudget):
        return failure
    if isinstance(failure, Refused):
        return HTTPException(400, str(failure))
    if isinstance(failure, Transient):
        wait = failure.retry_after if isinstance(failure, Throttled) else None
        return HTTPException(
            429 if isinstance(failure, Throttled) else 502, str(failure), {"Retry-After": f"{wait or 1:g}"}
        )
    screen.show_error(str(failure))
    return ModelError(t("The server cannot reach its model. Its terminal says why."))
