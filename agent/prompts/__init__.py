"""Every word that an agent says to a model is in a file beside this one. A {name} is filled in.

Run files refer to a prompt by its file's name, so keep the name, and keep passing the values that older texts use.
"""

from pathlib import Path

from runtime.context import RunContext


def prompt(ctx: RunContext, name: str, /, **values: object) -> str:
    return ctx.prompt(Path(__file__).with_name(f"{name}.md"), **values)
