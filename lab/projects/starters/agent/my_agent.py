"""An agent to start from. It first asks the model whether the task is about letters, and then counts them itself."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from agent.core.agent import Agent
from agent.core.response import Answer
from llm.messages import system, user
from runtime.context import RunContext

PROMPTS = Path(__file__).parent / "prompts"


class Question(BaseModel):
    """The form in which the model must reply."""

    word: str = Field(description="the word whose letters are to be counted, or empty")
    letter: str = Field(description="the letter to count, or empty")


@dataclass(kw_only=True)
class MyAgent(Agent):
    name = "mine"

    async def solve(self, ctx: RunContext, task: str) -> Answer:
        with ctx.phase("read") as phase:
            instruction = system(phase.prompt(PROMPTS / "read_task.md"))
            question = await self.ask_for(Question, phase, "llm", [instruction, user(task)])

        facts = "-"
        if question.word and question.letter:
            counted = await self.call_tool(ctx, "count_letter", text=question.word, letter=question.letter)
            facts = counted.result

        instruction = system(ctx.prompt(PROMPTS / "answer_task.md", facts=facts))
        return Answer.of(await self.ask(ctx, "llm", [instruction, user(task)]))
