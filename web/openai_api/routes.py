"""The routes under /v1. Their docstrings are their descriptions at /docs."""

import asyncio
import secrets
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response

from agent.registry import AGENTS, entries_called
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from web.classroom.visitors import require_budget
from web.feed import ChunkFeed
from web.openai_api.completion import Completion
from web.openai_api.passing_through import PassedThrough, real_models
from web.openai_api.request import ChatRequest
from web.replies import SafeJson
from web.turns import SharedTurns, Turns

router = APIRouter(prefix="/v1")

_EXAMPLE = {"model": "react", "messages": [{"role": "user", "content": "What is 17% of 2,450?"}]}


@router.get("/models")
async def models() -> Json:
    """The real models that may be used, and then each agent as a model."""
    return {"object": "list", "data": list(map(_as_a_model, [*await real_models(), *AGENTS]))}


@router.get("/models/{name:path}")
async def model(name: str) -> Json:
    return _as_a_model(name if name in await real_models() else _known(name))


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete(body: Annotated[Json, Body(examples=[_EXAMPLE])], request: Request, turns: SharedTurns) -> Response:
    """Run the agent that `model` names, or ask that model. With no `session_id`, no session is read or changed."""
    require_budget()
    if str(body.get("model")) not in AGENTS and body.get("model") in await real_models():
        return await _pass_through(body, request, turns)
    asked = ChatRequest.of({"session_id": request.headers.get("x-session-id")} | body)
    _known(asked.model)
    completion = Completion(asked)
    if not asked.stream:
        await turns.while_connected(request, completion.agent.session, completion.run)
        return SafeJson(completion.whole())
    feed = ChunkFeed()

    async def work() -> None:
        feed.put(completion.chunk(role="assistant", content=""))
        await completion.run(lambda text: feed.put(completion.chunk(reasoning_content=text)))
        for chunk in completion.last_chunks():
            feed.put(chunk)

    return feed.of(turns.start(completion.agent.session, work))


async def _pass_through(body: Json, request: Request, turns: Turns) -> Response:
    """Its first chunk is waited for, so that a refusal can still have its own status."""
    passed, feed, has_begun = PassedThrough(body), ChunkFeed(), asyncio.Event()

    async def work() -> None:
        async with aclosing(passed.chunks()) as chunks:
            async for chunk in chunks:
                if body.get("stream"):
                    feed.put(chunk)
                    has_begun.set()

    queue = f"({secrets.token_hex(6)})"
    if not body.get("stream"):
        await turns.while_connected(request, queue, work)
        return SafeJson(passed.whole())
    (task := turns.start(queue, work)).add_done_callback(lambda _: has_begun.set())
    await has_begun.wait()
    if task.done() and not task.cancelled() and feed.is_empty:
        task.result()
    return feed.of(task)


def _known(name: str) -> str:
    try:
        return entries_called(name)[0].name
    except UsageError as error:
        raise NotFound(str(error)) from None


def _as_a_model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "agent-playground"}
