"""However `solve` ends, with an answer, an error or an interruption, the run gets one last event that says so."""

from collections.abc import Awaitable, Callable

from agent.core.budget import Meter
from agent.core.nested import outer_run
from agent.core.response import Answer
from runtime.context import RunContext
from runtime.errors import PlaygroundError, RunStopped, UsageError, located
from runtime.events import Retrieved, RunEnd, ToolResult
from runtime.i18n import t
from runtime.secrets import redact
from runtime.text import citations


async def solve_and_report(
    ctx: RunContext, agent: str, solve: Callable[[], Awaitable[Answer]], meter: Meter | None
) -> None:
    async def solve_within_budget() -> Answer:
        outer_run.set(ctx)
        return await solve()

    try:
        answer = await (meter.supervise(solve_within_budget) if meter else solve())
        if not (isinstance(answer, Answer) and isinstance(answer.text, str)):
            raise PlaygroundError(t("{agent}.solve must return an Answer that holds a text.", agent=agent))
    except RunStopped:
        ctx.emit(RunEnd(answer="", stop_reason="interrupted"))
    except (Exception, SystemExit) as error:
        ctx.emit(RunEnd(answer="", stop_reason="error", error=redact(located(error))))
        if isinstance(error, UsageError):
            raise
    except BaseException:
        ctx.emit(RunEnd(answer="", stop_reason="interrupted"))
        raise
    else:
        text = with_true_citations(ctx, answer.text)
        unknown = citations.check(answer.text, ctx.happened(Retrieved))[1] if text != answer.text else []
        for number in unknown:
            ctx.notice(
                "The model cites [{number}], but no such passage was retrieved. That is left out.", number=number
            )
        cut = t("The reply was cut off at the token limit. Raise LLM_MAX_TOKENS, or ask for less.")
        error_text = cut if answer.stop_reason == "truncated" else None
        ctx.emit(RunEnd(answer=text, stop_reason=answer.stop_reason, error=error_text, unknown_citations=unknown))


def with_true_citations(ctx: RunContext, answer: str) -> str:
    """Without those that point to no passage of the run. Brackets that the user wrote, or a program printed, stay."""
    retrievals = ctx.happened(Retrieved)
    searches = {found.place for found in retrievals}
    printed = (done.result for done in ctx.happened(ToolResult) if done.place not in searches)
    return citations.without_unknown(answer, retrievals, "\n".join([ctx.task, *printed]))
