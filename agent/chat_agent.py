"""Chat: the ReAct loop, with the conversation so far in front of each new message.

Good at: follow-ups and corrections, where a message makes sense only with what came before.

Bad at: very long conversations. The model remembers nothing by itself: the history is sent again with every turn,
and the oldest exchanges drop out once it no longer fits.
"""

from dataclasses import dataclass, field

from agent.core.agent import NOT_AN_OPTION, Agent
from agent.core.conversation import Conversation
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import system, user
from runtime.context import RunContext


@dataclass(kw_only=True)
class ChatAgent(Agent):
    """Each `run` is one turn of the same conversation."""

    name = "chat"

    conversation: Conversation = field(default_factory=Conversation, metadata=NOT_AN_OPTION)

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        earlier = [system(prompt(ctx, "chat")), *await self.conversation.history(ctx, self.llm)]
        messages = [*earlier, user(task)]
        answer = await think_act_observe(self, ctx, "chat_agent", messages)
        if answer.text:
            self.conversation.save(ctx, messages[len(earlier) :])
        return answer
