"""Every word that an agent says to a model is in a file beside this one. A {name} is filled in."""

from pathlib import Path

from runtime.context import RunContext

PROMPTS = Path(__file__).parent


def prompt(ctx: RunContext, name: str, /, **values: object) -> str:
    return ctx.prompt(PROMPTS / f"{name}.md", **values)
