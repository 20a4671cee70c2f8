"""Chat: the ReAct loop, with the conversation so far in front of each new message.

It has three sources. The conversation is sent with every turn. Long-term memory adds what the user said in other
conversations. The knowledge base is a tool, for when the model wants it.

Good at: follow-ups and corrections, where a message makes sense only with what came before.

Bad at: very long conversations. The model remembers nothing by itself: the history is sent again with every turn,
and once it no longer fits, only a summary of the oldest exchanges is kept.
"""

from dataclasses import dataclass, field

from agent.context.persona import with_persona
from agent.context.recall import with_memories
from agent.core.agent import Agent
from agent.core.conversation import Conversation
from agent.core.options import NOT_AN_OPTION
from agent.core.response import Answer
from agent.prompts import prompt
from agent.react_agent import think_act_observe
from llm.messages import system, user
from memory.keeper import MemoryKeeper, get_memory_keeper
from memory.records import Turn
from runtime.context import RunContext


@dataclass(kw_only=True)
class ChatAgent(Agent):
    """Each `run` is one turn of the same conversation."""

    name = "chat"

    conversation: Conversation = field(default_factory=Conversation, metadata=NOT_AN_OPTION)
    memory: MemoryKeeper = field(default_factory=get_memory_keeper, metadata=NOT_AN_OPTION)
    hide_model: bool | None = None  # whether it keeps its underlying model to itself; None leaves that to HIDE_MODEL

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.memory is get_memory_keeper():  # none was passed in, so it follows the client's settings
            self.memory = get_memory_keeper(self.llm.given_settings)
        if self.opened:
            self.conversation.follow(self.llm)

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        return await self.take_turn(ctx, prompt(ctx, "chat"), task)

    async def take_turn(self, ctx: RunContext, instruction: str, task: str, preface: str = "") -> Answer:
        ctx.keep("memory", lambda: self.memory)  # for the memory tools
        instruction = await with_persona(ctx, self.llm, instruction, self.hide_model)
        history = await self.conversation.history(ctx, self)
        # What changes from turn to turn goes with the new message, so the start of the prompt stays as it was cached.
        # In a world the user plays a part, so memory is neither read nor written.
        message = preface + (task if self.opened else await with_memories(ctx, self.memory, self.llm, task))
        messages = [system(instruction), *history, user(message)]
        new_from = len(messages)

        answer = await think_act_observe(self, ctx, "chat_agent", messages)

        if answer.text:
            await self.conversation.save(ctx, [user(task), *messages[new_from:]])
        if answer.text and not self.opened:
            await self.memory.read_later(ctx, Turn.so_far(ctx, answer.text))
        return answer
