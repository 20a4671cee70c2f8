"""`compare`, `eval`, `reproduce` and `selftest`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from console.commands import options
from runtime.terminal.command_line import AsJson, Kb, Yes

app = Typer()

Agents = Annotated[str | None, Option("--agents", metavar="A,B", help="The agents, or all. direct is always there.")]
Models = Annotated[
    str | None, Option("--model", metavar="A,B", help="Run each agent on each of these models or profiles.")
]
PromptFolders = Annotated[
    list[Path] | None,
    Option(
        "--prompts",
        metavar="DIR",
        help="A folder of changed prompts. Given twice, or with --against, it makes rows of its own.",
    ),
]
Against = Annotated[
    str | None, Option("--against", metavar="ROW", help="The row to test the others against (default direct).")
]
Repeat = Annotated[int, Option("--repeat", min=1, max=100, metavar="N", help="Run each task N times.")]
Limit = Annotated[int | None, Option("--limit", min=1, metavar="N", help="Use only the first N.")]
Jobs = Annotated[int, Option("--jobs", min=1, max=64, metavar="N", help="Work on N tasks at once.")]
UserModel = Annotated[
    str | None, Option("--user-model", metavar="MODEL", help="The model or profile that plays a task's customer.")
]
Fresh = Annotated[bool, Option("--fresh", help="Do not reuse finished runs.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Also write it as an .html page or a .csv table.")
]


@app.command()
def compare(
    task: options.Task,
    agents: Agents = None,
    tools: options.Tools = None,
    approve: options.Approve = None,
    model: Models = None,
    prompts: PromptFolders = None,
    expect: Annotated[str | None, Option("--expect", metavar="TEXT", help="The right answer.")] = None,
    task_id: Annotated[
        str | None, Option("--task", metavar="ID", help="TASK is a file of tasks. Use the one with this id.")
    ] = None,
    user_model: UserModel = None,
    against: Against = None,
    repeat: Repeat = 1,
    temperature: options.Temperature = None,
    max_steps: options.MaxSteps = None,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    max_cost: options.MaxCost = None,
    kb: Kb = "default",
    output: Output = None,
    team: options.Team = None,
    option: options.AgentOptions = None,
    plugins: options.Plugins = None,
    submissions: options.Submissions = None,
    yes: options.Unconfined = False,
    as_json: AsJson = False,
) -> int:
    """Run one task through several agents, on equal terms."""
    from agent.core.budget import Budget
    from console.course.marking import take_in
    from console.experiments import Design, one_task_in, run_comparison, typed_task, variants_of

    take_in(submissions, None, yes=yes)
    design = Design(
        variants_of(options.names(agents), model, prompts, against),
        options.agent_options(tools, None, max_steps, kb, team, temperature, option),
        Budget(max_calls, max_tokens, max_seconds, max_cost),
        repeat,
        user_model=user_model,
    )
    chosen = typed_task(options.task_text(task), expect) if task_id is None else one_task_in(task, task_id, design)
    return run_comparison(chosen, design, output, as_json=as_json)


@app.command("eval")
def evaluate(
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines or CSV; or starter-en, starter-zh, everyday-test.")],
    agents: Agents = None,
    tools: options.Tools = None,
    approve: options.Approve = None,
    model: Models = None,
    prompts: PromptFolders = None,
    against: Against = None,
    repeat: Repeat = 1,
    temperature: options.Temperature = None,
    kb: Kb = "default",
    limit: Limit = None,
    jobs: Jobs = 1,
    judge: Annotated[
        str | None, Option("--judge", metavar="MODEL", help="The model or profile that marks tasks with a rubric.")
    ] = None,
    user_model: UserModel = None,
    fail_under: Annotated[
        float | None,
        Option("--fail-under", min=0, max=1, metavar="SHARE", help="Exit with 1 if an agent's accuracy is below this."),
    ] = None,
    max_steps: options.MaxSteps = None,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    max_cost: options.MaxCost = None,
    total_tokens: options.TotalTokens = None,
    total_cost: options.TotalCost = None,
    fresh: Fresh = False,
    output: Output = None,
    team: options.Team = None,
    option: options.AgentOptions = None,
    plugins: options.Plugins = None,
    submissions: options.Submissions = None,
    yes: options.Unconfined = False,
    as_json: AsJson = False,
) -> int:
    """Score several agents on a file of tasks."""
    from agent.core.budget import Budget
    from console.course.marking import take_in
    from console.experiments import Design, run_evaluation, variants_of

    take_in(submissions, Path(file), yes=yes)
    design = Design(
        variants_of(options.names(agents), model, prompts, against),
        options.agent_options(tools, None, max_steps, kb, team, temperature, option),
        Budget(max_calls, max_tokens, max_seconds, max_cost),
        repeat,
        jobs,
        judge,
        user_model,
        fail_under,
        total_tokens,
        total_cost,
    )
    return run_evaluation(file, limit, design, output, fresh=fresh, as_json=as_json)


@app.command()
def reproduce(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="An agent's name. Without it, the papers are listed.")
    ] = None,
    file: Annotated[
        Path | None, Option("--tasks", metavar="FILE", help="Use this file of tasks, such as the paper's public set.")
    ] = None,
    limit: Limit = None,
    model: options.ModelOrProfile = None,
    kb: Kb = "default",
    jobs: Jobs = 1,
    output: Output = None,
    fresh: Fresh = False,
    recorded: Annotated[bool, Option("--recorded", help="Show the recorded result, and run nothing.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> int:
    """Repeat the experiment of a paradigm's paper."""
    from console import reproduction
    from lab.papers.catalog import find_paper

    if name is None:
        reproduction.list_papers(as_json=as_json)
        return 0
    choices = reproduction.Choices(file, limit, model, kb, jobs, output, fresh, recorded, yes, as_json)
    return reproduction.reproduce(find_paper(name), choices)


@app.command()
def selftest(
    cases: Annotated[str | None, Option("--cases", metavar="A,B", help="Try only these cases.")] = None,
    model: options.Model = None,
    trace: Annotated[bool, Option("--verbose", "-v", help="Show the trace of each case.")] = False,
    as_json: AsJson = False,
) -> int:
    """Try the configured model on files, code, search, the sandbox, memory and a persona."""
    from console.selftest import run_selftest

    return run_selftest(options.names(cases), model, verbose=trace, as_json=as_json)
