"""Runs that wait for a yes or a no. The page and the API's clients answer through the same two routes."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from runtime.context import Approver
from runtime.errors import NotFound
from runtime.events import Choice, Json, Question
from runtime.i18n import t
from web.exchange import Body

WAIT_SECONDS = 300

router = APIRouter(prefix="/agent/approvals")


class Answer(Body):
    answer: Choice


class Approvals:
    def __init__(self) -> None:
        self.waiting: dict[str, tuple[Json, asyncio.Future[Choice]]] = {}  # by id

    def approver(
        self, session: str, announce: Callable[[Json | None], object], seconds: float = WAIT_SECONDS
    ) -> Approver:
        """`announce` gets each question, and then None when the wait is over."""

        async def ask(question: Question) -> Choice | None:
            shown: Json = {"id": secrets.token_hex(8), "session_id": session, "seconds": seconds}
            shown |= {
                "tool": question.tool,
                "arguments": question.arguments,
                "reason": t(question.reason, **question.values),
            }
            self.waiting[shown["id"]] = shown, (answer := asyncio.Future[Choice]())
            announce(shown)
            try:
                return await asyncio.wait_for(answer, seconds)
            except TimeoutError:
                return None
            finally:
                del self.waiting[shown["id"]]
                announce(None)

        return ask


async def _of_the_app(request: Request) -> Approvals:
    approvals: Approvals = request.app.state.approvals()
    return approvals


SharedApprovals = Annotated[Approvals, Depends(_of_the_app)]


@router.get("")
async def list_approvals(approvals: SharedApprovals, session_id: str | None = None) -> list[Json]:
    """The calls that wait for an answer."""
    return [shown for shown, _ in approvals.waiting.values() if session_id in (None, shown["session_id"])]


@router.post("/{id}")
async def answer(id: str, given: Answer, approvals: SharedApprovals) -> Json:
    """Answer one, so that its run goes on. `always` is yes for the rest of the conversation."""
    if id not in approvals.waiting or (future := approvals.waiting[id][1]).done():
        raise NotFound(t("The run has gone on since then."))
    future.set_result(given.answer)
    return {"answer": given.answer}
