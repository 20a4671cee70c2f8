"""Two tools that are themselves one model call, with a prompt for that job alone."""

import math
from pathlib import Path

from pydantic import BaseModel, Field

from llm.llm_client import client_of
from llm.messages import dialogue, system, user
from runtime.context import RunContext
from runtime.errors import ToolError
from tools.tool import FunctionTool

PROMPTS = Path(__file__).with_name("prompts")


class Steps(BaseModel):
    steps: list[str] = Field(min_length=1, max_length=8, description="one short instruction")


async def step_decomposer(ctx: RunContext, problem: str) -> str:
    """Plan the steps for a problem that needs several."""
    instruction = ctx.prompt(PROMPTS / "decomposer.md")
    messages = [system(instruction), *dialogue(ctx.prompt(PROMPTS / "decomposer_example.md")), user(problem)]
    plan = await client_of(ctx).structured(ctx, messages, Steps, role="planner", model=ctx.model)
    return "\n".join(f"{number}. {step}" for number, step in enumerate(plan.steps, 1))


async def translate(ctx: RunContext, text: str, target_language: str) -> str:
    """Translate a text into another language."""
    request = ctx.prompt(PROMPTS / "translator.md", text=text, language=target_language)
    reply = await client_of(ctx).complete(ctx, [user(request)], model=ctx.model)
    if reply.truncated:
        raise ToolError("The translation was cut off. Translate a shorter part at a time.")
    return reply.text


class ModelTool(FunctionTool):
    timeout = math.inf  # LLM_TIMEOUT bounds the call
