"""Sending one request, and taking in its streamed reply and its token counts."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from llm.backends.base import Backend, Transient
from llm.calling.spending import Amount, cost_of, paying, prices_in
from llm.streaming.live_text import LiveText
from llm.streaming.streamed_reply import StreamedReply
from llm.tokens import TokenCounter, lowest_possible
from runtime.context import RunContext
from runtime.events import Json, WireReply, WireRequest
from runtime.i18n import t
from runtime.record.growing_lists import ForEach

MAX_REPLY_CHARACTERS = 1_000_000


async def send(
    ctx: RunContext, backend: Backend, sent: WireRequest, live: LiveText, counter: TokenCounter
) -> WireReply:
    reply = StreamedReply()
    async with paid_for(sent, reply, counter):
        ctx.emit(sent)
        async with aclosing(backend.stream(sent.body, background=ctx.background)) as chunks:
            async for chunk in chunks:
                live.add(*added_by(chunk, reply))
                if reply.size > MAX_REPLY_CHARACTERS:
                    reply.finish_reason = "length"
                    break
                if ctx.is_enough and ctx.is_enough(live.shown):
                    reply.finish_reason = "stop"
                    break
    ctx.emit(raw := with_usage(ctx, sent, reply, counter))
    if not reply.had_choices:
        raise Transient(t("the reply was empty, with no choices"))
    if not reply.is_complete:
        raise Transient(t("the reply was incomplete"))
    return raw


def added_by(chunk: Json, reply: StreamedReply) -> tuple[str, str]:
    try:
        return reply.add(chunk)
    except (AttributeError, LookupError, TypeError):
        raise Transient(t("the reply was not in the chat format")) from None


@asynccontextmanager
async def paid_for(sent: WireRequest, reply: StreamedReply, counter: TokenCounter) -> AsyncIterator[None]:
    """A reply that is broken off costs too. Only a request that the server has turned down is free."""
    async with paying() as pay:
        is_free = False
        try:
            yield
        except Exception:
            is_free = not reply.had_choices
            raise
        finally:
            if pay and not is_free:
                raw = with_usage(RunContext(), sent, reply, counter)
                cost = cost_of(prices_in(counter.settings), raw.input_tokens, raw.output_tokens, raw.cached_tokens)
                pay(Amount(raw.input_tokens + raw.output_tokens, cost or 0))


def with_usage(ctx: RunContext, sent: WireRequest, reply: StreamedReply, counter: TokenCounter) -> WireReply:
    usage, raw = reply.usage, WireReply(message=reply.message(), finish_reason=reply.finish_reason)
    if not (counted := _number(usage, "prompt_tokens")):
        read = sum(ctx.keep("tokens", lambda: ForEach(counter.message))(sent.messages)) + counter.tools(sent.tools)
        return replace(raw, input_tokens=read, output_tokens=counter.message(raw.message), estimated=True)
    cached = _number(usage.get("prompt_tokens_details"), "cached_tokens") or _number(usage, "prompt_cache_hit_tokens")
    at_least = sum(ctx.keep("fewest tokens", lambda: ForEach(lowest_possible))(sent.messages))
    if at_least > max(counted + cached, 1000):
        ctx.notice(
            "The server counted {counted} prompt tokens of at least {sent} sent, so it cut the prompt. "
            "Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH), and set LLM_CONTEXT_TOKENS to match.",
            counted=counted,
            sent=at_least,
        )
    written = max(_number(usage, "completion_tokens"), _number(usage, "total_tokens") - counted)  # with any thinking
    return replace(raw, input_tokens=counted, output_tokens=written, cached_tokens=cached)


def _number(counts: object, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return value if isinstance(value, int) else 0
