"""The two routes under /v1. Their docstrings are their descriptions at /docs."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response

from agent.registry import AGENTS, entries_called
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from web.feed import ChunkFeed
from web.openai_api.completion import Completion
from web.openai_api.request import ChatRequest
from web.replies import SafeJson
from web.turns import SharedTurns

router = APIRouter(prefix="/v1")

_EXAMPLE = {"model": "react", "messages": [{"role": "user", "content": "What is 17% of 2,450?"}]}


@router.get("/models")
async def models() -> Json:
    """Each agent is a model."""
    return {"object": "list", "data": list(map(_as_a_model, AGENTS))}


@router.get("/models/{name:path}")
async def model(name: str) -> Json:
    return _as_a_model(_known(name))


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete(body: Annotated[Json, Body(examples=[_EXAMPLE])], request: Request, turns: SharedTurns) -> Response:
    """Run the agent that `model` names. With no `session_id`, nothing is read from a session or kept in one."""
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


def _known(name: str) -> str:
    try:
        return entries_called(name)[0].name
    except UsageError as error:
        raise NotFound(str(error)) from None


def _as_a_model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "agent-playground"}
