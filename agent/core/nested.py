"""A paradigm may start another agent with `run`. In an experiment, that inner run must be held to the same terms."""

from contextvars import ContextVar

from llm.llm_client import LLMClient, client_of, get_llm_client
from runtime.context import RunContext
from runtime.events import Event, Json, Listener, WireReply, WireRequest

outer_run = ContextVar[RunContext | None]("outer_run", default=None)  # set only for a run that has a budget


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
