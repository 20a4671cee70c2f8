"""`run` and `chat`."""

from typing import Annotated

from typer import Argument, Option, Typer

from console.commands import options
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal.command_line import AsJson, Kb, Session

app = Typer()


@app.command()
def run(
    agent: Annotated[str, Argument(metavar="AGENT", help="One of these: {agents}.")],
    task: options.Task,
    tools: options.Tools = None,
    approve: options.Approve = None,
    model: options.ModelOrProfile = None,
    max_steps: options.MaxSteps = None,
    session: Session = "default",
    kb: Kb = "default",
    step: options.Step = False,
    team: options.Team = None,
    prompts: options.Prompts = None,
    temperature: options.Temperature = None,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    max_cost: options.MaxCost = None,
    option: options.AgentOptions = None,
    plugins: options.Plugins = None,
    verbose: options.Verbose = False,
    as_json: AsJson = False,
) -> int:
    """Run one agent on one task."""
    from agent.core.budget import Budget
    from console.running import check_prices, finish_memories, make_agent, run_task

    if step and task == "-":
        raise UsageError(t("--step needs standard input for your choices. Give the task as an argument."))
    given = options.agent_options(tools, model, max_steps, kb, team, temperature, option)
    made = make_agent(agent, given | {"session": session}, prompts)
    check_prices(max_cost, [made.llm])
    budget = Budget(max_calls, max_tokens, max_seconds, max_cost)
    code = run_task(made, options.task_text(task), step=step, verbose=verbose, as_json=as_json, budget=budget)
    finish_memories()
    return code


@app.command()
def chat(
    agent: Annotated[str, Option("--agent", help="The agent to talk to.")] = "chat",
    session: Session = "default",
    kb: Kb = "default",
    resume: Annotated[bool, Option("--resume", help="Continue the session's latest conversation.")] = False,
    tools: options.Tools = None,
    approve: options.Approve = None,
    model: options.ModelOrProfile = None,
    max_steps: options.MaxSteps = None,
    team: options.Team = None,
    prompts: options.Prompts = None,
    temperature: options.Temperature = None,
    option: options.AgentOptions = None,
    plugins: options.Plugins = None,
) -> int:
    """Have a conversation."""
    from console.chat import Chat
    from console.running import make_agent

    given = options.agent_options(tools, model, max_steps, kb, team, temperature, option)
    made = make_agent(agent, given | {"session": session}, prompts)
    return Chat(made, resume=resume).run()
