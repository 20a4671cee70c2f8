"""One question and its answer, as the API, the page and LINE all run it."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agent.core.agent import Agent
from agent.core.conversation import Conversation
from agent.core.response import AgentResponse
from llm.messages import assistant, user
from runtime.context import Approver, RunContext
from runtime.errors import UsageError
from runtime.events import PRIVATE, Listener, Seen
from runtime.i18n import t
from runtime.text.names import checked_name, listed_names

MAX_PROMPT_CHARACTERS = 100_000

SERVED: dict[str, list[str] | None] = {"tools": None}  # as `serve --tools` names them


def served_tools(typed: str = "") -> list[str] | None:
    """The tools that a form names, or else the server's. A form cannot add to those."""
    named, served = listed_names(typed), SERVED["tools"]
    if served is not None and (others := [name for name in named if name not in served]):
        raise UsageError(
            t("This server does not offer {name}. Choose from: {known}.", name=others[0], known=", ".join(served))
        )
    return named or served


def _not_blank(prompt: str) -> str:
    if not prompt.strip():
        raise ValueError(t("The task is empty. Say what the agent should do."))
    return prompt


Prompt = Annotated[str, Field(min_length=1, max_length=MAX_PROMPT_CHARACTERS), AfterValidator(_not_blank)]
Name = Annotated[str, AfterValidator(checked_name)]  # of a session or a knowledge base


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt session_id must not quietly start another session


async def exchange(
    agent: Agent, prompt: str, conversation: Conversation, approver: Approver, listeners: Sequence[Listener] = ()
) -> AgentResponse:
    """An agent that keeps no history does not see the conversation, but its answer is added to it all the same."""
    if hasattr(agent, "conversation"):
        agent.conversation = conversation
        return await agent.execute(prompt, listeners=listeners, approver=approver)
    if (response := await agent.execute(prompt, listeners=listeners, approver=approver)).ok:
        place = RunContext(run_id=response.run_id, session=agent.session, task=prompt)
        place.emit(Seen(private=[PRIVATE] * bool(response.tool_calls)))  # its answer may repeat what a tool has read
        await conversation.save(place, [user(prompt), assistant(response.answer)])
    return response
