"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runtime.terminal.screen import NoticesOnce
from runtime.text.names import listed_names


def _load_plugins(files: list[Path] | None) -> None:
    """Done as the option is read, so every command that takes it has nothing more to do."""
    for file in files or ():
        from lab.plugins import load_plugin

        load_plugin(file)


Tools = Annotated[str | None, Option("--tools", metavar="A,B", help="Offer exactly these tools.")]
Model = Annotated[str | None, Option("--model", help="Use this model for every role.")]
MaxSteps = Annotated[int | None, Option("--max-steps", min=1, help="The most steps in one tool loop (default 10).")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show whole results, reasoning and each model call.")]
Step = Annotated[bool, Option("--step", help="Pause before each model and tool call.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", callback=_load_plugins, help="A Python file with your own agents or tools."),
]
Team = Annotated[
    Path | None, Option("--team", metavar="FILE", help="A TOML file that defines the team agent's members.")
]
Task = Annotated[str, Argument(metavar="TASK", help="What to do; - reads standard input.")]
RunId = Annotated[str, Argument(metavar="ID", help="A run's id, the start of it, `last`, or a run file.")]


def names(listed: str | None) -> list[str] | None:
    return None if listed is None else listed_names(listed)


def agent_options(
    tools: str | None, model: str | None, max_steps: int | None, kb: str, team: Path | None
) -> dict[str, object]:
    """What was not given is left out, so that the agent's own defaults apply."""
    options = {
        "tool_names": names(tools),
        "model": model,
        "max_steps": max_steps,
        "knowledge_base": kb,
        "team": _team_in(team),
    }
    return {name: value for name, value in options.items() if value is not None}


def task_text(task: str) -> str:
    from runtime.terminal.line_input import read_all

    return read_all() if task == "-" else task


def _team_in(file: Path | None) -> object:
    """Its tools are looked for now, since a member with a misspelt one may not be reached for many runs."""
    if file is None:
        return None

    from agent.core.team import Member
    from runtime.context import RunContext
    from runtime.threads import run_blocking
    from tools.tool_manager import get_tool_manager

    team = Member.from_file(file)
    names = [name for member in team.everyone() for name in member.shared_tools]
    run_blocking(get_tool_manager().select(RunContext(listeners=(NoticesOnce(),)), names))
    return team
