"""A paradigm may start another agent with `run`. That inner run is held to the same terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from llm.llm_client import LLMClient, client_of, get_llm_client
from runtime.context import RunContext
from runtime.events import Event, Json, Listener, WireReply, WireRequest
from tools.privacy import seen_by

outer_run = ContextVar[RunContext | None]("outer_run", default=None)  # set only for a run that has a budget
_running = ContextVar[RunContext | None]("running", default=None)


@contextmanager
def inside_any_outer_run(ctx: RunContext) -> Iterator[RunContext]:
    """The two share who approves and what private text they have seen, or one could leak for the other."""
    if outer := _running.get():
        ctx = replace(ctx, approver=outer.approver, allowed=outer.allowed, is_nested=True)
        ctx.emit(seen_by(outer))
    token = _running.set(ctx)
    try:
        yield ctx
    finally:
        _running.reset(token)
        if outer:
            outer.emit(seen_by(ctx), "nested")


def counted_by(outer: RunContext) -> Listener:
    """The inner run keeps a file of its own. Its requests also count as the outer run's, and against its budget."""

    def count(event: Event) -> None:
        if isinstance(event, WireRequest | WireReply):
            outer.emit(event, "nested")

    return count


def terms_of(
    outer: RunContext, llm: LLMClient, model: str | None, temperature: float | None, prompts: dict[str, str] | None
) -> Json:
    """The inner agent's fields. It takes from the outer run whatever it has not chosen for itself."""
    terms: Json = {"llm": client_of(outer), "model": model or outer.model} if llm is get_llm_client() else {}
    return terms | {
        "temperature": outer.temperature if temperature is None else temperature,
        "prompt_overlay": prompts or dict(outer.prompt_overlay) or None,
    }
