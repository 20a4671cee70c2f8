"""Options that several commands share."""

import math
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal import screen
from runtime.text.names import listed_names


def _load_plugins(paths: list[Path] | None) -> None:
    """Done as the option is read, so every command that takes it has nothing more to do."""
    if paths:
        from lab.projects.plugins import load_plugins

        screen.reserve_output_for_results()
        load_plugins(paths)


def _approve(listed: str | None) -> None:
    """It is a setting and no option of the agent, so that no run file can bring an approval along."""
    if listed is not None:
        from runtime.settings import reload_settings

        os.environ["APPROVE_TOOLS"] = listed
        reload_settings()


def _above_zero(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise BadParameter(t("it must be a number above 0."))
    return value


Tools = Annotated[str | None, Option("--tools", metavar="A,B", help="Offer exactly these tools.")]
Approve = Annotated[
    str | None,
    Option(
        "--approve", metavar="A,B", callback=_approve, is_eager=True, help="Allow these tools, or all, without asking."
    ),
]
Model = Annotated[str | None, Option("--model", help="Use this model for every role.")]
ModelOrProfile = Annotated[str | None, Option("--model", help="Use this model, or this profile, for every role.")]
Prompts = Annotated[
    Path | None, Option("--prompts", metavar="DIR", help="A folder of prompts to use in place of the usual ones.")
]
Temperature = Annotated[
    float | None, Option("--temperature", min=0, max=2, metavar="T", help="How random the replies are.")
]
MaxCalls = Annotated[
    int | None, Option("--max-calls", min=1, metavar="N", help="The most requests to the model in one run.")
]
MaxTokens = Annotated[int | None, Option("--max-tokens", min=1, metavar="N", help="The most tokens in one run.")]
MaxSeconds = Annotated[
    float | None, Option("--max-seconds", metavar="S", callback=_above_zero, help="The longest that one run may take.")
]
MaxCost = Annotated[
    float | None, Option("--max-cost", metavar="AMOUNT", callback=_above_zero, help="The most money for one run.")
]
TotalTokens = Annotated[
    int | None, Option("--total-tokens", min=1, metavar="N", help="The most tokens for the whole command.")
]
TotalCost = Annotated[
    float | None,
    Option("--total-cost", metavar="AMOUNT", callback=_above_zero, help="The most money for the whole command."),
]
Submissions = Annotated[list[Path] | None, Option("--submission", hidden=True)]  # `app.py` makes these of --plugin
Unconfined = Annotated[bool, Option("--yes", "-y", help="Run other people's code even where there is no sandbox.")]
MaxSteps = Annotated[int | None, Option("--max-steps", min=1, help="The most steps in one tool loop (default 10).")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show whole results, reasoning and each model call.")]
Step = Annotated[bool, Option("--step", help="Pause before each model and tool call.")]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        metavar="PATH",
        callback=_load_plugins,
        help="A Python file or a folder with your own agents, tools or scorers. It runs with your rights.",
    ),
]
Team = Annotated[
    Path | None, Option("--team", metavar="FILE", help="A TOML file that defines the team agent's members.")
]
AgentOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="NAME=VALUE", help="Set an option of the agent, such as samples=9 or breadth=5."),
]
Latest = Annotated[int | None, Option("--limit", min=1, help="How many (default 20; with --json, all).")]
Task = Annotated[str, Argument(metavar="TASK", help="What to do; - reads standard input.")]
RunId = Annotated[str, Argument(metavar="ID", help="A run's id, the start of it, `last`, or a run file.")]


def names(listed: str | None) -> list[str] | None:
    return None if listed is None else listed_names(listed)


def agent_options(
    tools: str | None,
    model: str | None,
    max_steps: int | None,
    kb: str,
    team: Path | None,
    temperature: float | None,
    others: list[str] | None,
) -> dict[str, object]:
    """What was not given is left out, so that the agent's own defaults apply."""
    options = {
        "tool_names": names(tools),
        "model": model,
        "max_steps": max_steps,
        "knowledge_base": kb,
        "temperature": temperature,
        "team": _team_in(team),
    }
    return {name: value for name, value in options.items() if value is not None} | dict(map(_setting, others or ()))


def _setting(typed: str) -> tuple[str, object]:
    from agent.core.options import Typed

    name, equals, value = typed.replace("＝", "=").partition("=")
    if not (equals and name.strip()):
        raise UsageError(t("--option takes a name and a value, as in --option samples=9."))
    return name.strip().lower().replace("-", "_"), Typed(value.strip())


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
    run_blocking(get_tool_manager().select(RunContext(listeners=(screen.NoticesOnce(),)), names))
    return team
