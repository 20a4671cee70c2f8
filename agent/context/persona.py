"""The part of an assistant's instruction that its user chooses."""

from agent.prompts import prompt
from llm.llm_client import LLMClient
from runtime.context import RunContext
from runtime.events import Json
from runtime.workspace.folder import Workspace


async def with_persona(ctx: RunContext, llm: LLMClient, instruction: str, hide_model: bool | None) -> str:
    async def read(ctx: RunContext) -> list[Json]:
        settings = llm.settings
        persona = "" if ctx.isolated else Workspace.of(settings.playground_home, ctx.session).persona()
        return [{"persona": persona, "hide_model": settings.hide_model if hide_model is None else hide_model}]

    parts = [instruction]
    for chosen in await ctx.lookup("persona", read):
        if chosen["hide_model"]:
            parts.append(prompt(ctx, "hide_model"))
        if chosen["persona"]:
            parts.append(prompt(ctx, "persona", persona=chosen["persona"]))
    return "\n\n".join(parts)
