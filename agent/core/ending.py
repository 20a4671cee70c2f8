"""However `solve` ends, with an answer, an error or an interruption, the run gets one last event that says so."""

from collections.abc import Awaitable, Callable

from agent.core.budget import Meter
from agent.core.nested import outer_run
from agent.core.response import Answer
from runtime.context import RunContext
from runtime.errors import PlaygroundError, RunStopped, UsageError, located
from runtime.events import Retrieved, RunEnd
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
        for number in citations.check(answer.text, ctx.happened(Retrieved))[1]:
            ctx.notice("The answer cites [{number}], but no such passage was retrieved.", number=number)
        cut = t("The reply was cut off at the token limit. Raise LLM_MAX_TOKENS, or ask for less.")
        error_text = cut if answer.stop_reason == "truncated" else None
        ctx.emit(RunEnd(answer=answer.text, stop_reason=answer.stop_reason, error=error_text))
