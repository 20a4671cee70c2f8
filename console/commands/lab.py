"""`compare`, `eval`, `learn` and `selftest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from console.commands.options import MaxSteps, Model, Plugins, Task, Team, Tools, agent_options, names, task_text
from runtime.terminal.command_line import AsJson, Kb

app = Typer()

Agents = Annotated[str | None, Option("--agents", metavar="A,B", help="The agents, or all. direct is always there.")]


@app.command()
def compare(
    task: Task,
    agents: Agents = None,
    tools: Tools = None,
    model: Model = None,
    expect: Annotated[str | None, Option("--expect", metavar="TEXT", help="The right answer.")] = None,
    max_steps: MaxSteps = None,
    kb: Kb = "default",
    output: Annotated[Path | None, Option("--output", "-o", help="Also write it as an HTML page.")] = None,
    team: Team = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> int:
    """Run one task through several agents, on equal terms."""
    from console.experiments import run_comparison

    options = agent_options(tools, model, max_steps, kb, team)
    return run_comparison(task_text(task), names(agents), options, expect, output, as_json=as_json)


@app.command("eval")
def evaluate(
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines or CSV; or starter-en, starter-zh.")],
    agents: Agents = None,
    tools: Tools = None,
    model: Model = None,
    kb: Kb = "default",
    limit: Annotated[int | None, Option("--limit", min=1, metavar="N", help="Use only the first N.")] = None,
    max_steps: MaxSteps = None,
    fresh: Annotated[bool, Option("--fresh", help="Do not reuse finished runs.")] = False,
    team: Team = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> int:
    """Score several agents on a file of tasks."""
    from console.experiments import run_evaluation

    options = agent_options(tools, model, max_steps, kb, team)
    return run_evaluation(file, names(agents), options, limit, fresh=fresh, as_json=as_json)


@app.command()
def learn(
    lesson: Annotated[str | None, Argument(metavar="[LESSON]", help="A lesson's number or name, or all.")] = None,
) -> None:
    """Take the lessons. They need no key and no download."""
    from console import lessons

    lessons.take(lesson) if lesson else lessons.lesson_menu()


@app.command()
def selftest(
    cases: Annotated[str | None, Option("--cases", metavar="A,B", help="Try only these cases.")] = None,
    model: Model = None,
    trace: Annotated[bool, Option("--verbose", "-v", help="Show the trace of each case.")] = False,
    as_json: AsJson = False,
) -> int:
    """Try the configured model on files, code, search, the sandbox, memory and a persona."""
    from console.experiments import run_selftest

    return run_selftest(names(cases), model, verbose=trace, as_json=as_json)
