"""`run` and `chat`."""

from typing import Annotated

from typer import Argument, Option, Typer

from console.commands.options import (
    AgentOptions,
    Approve,
    MaxCalls,
    MaxCost,
    MaxSeconds,
    MaxSteps,
    MaxTokens,
    ModelOrProfile,
    Plugins,
    Prompts,
    Step,
    Task,
    Team,
    Temperature,
    Tools,
    Verbose,
    agent_options,
    task_text,
)
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal.command_line import AsJson, Kb, Session

app = Typer()


@app.command()
def run(
    agent: Annotated[
        str,
        Argument(metavar="AGENT", help="One of these: {agents}."),
    ],
    task: Task,
    tools: Tools = None,
    approve: Approve = None,
    model: ModelOrProfile = None,
    max_steps: MaxSteps = None,
    session: Session = "default",
    kb: Kb = "default",
    step: Step = False,
    team: Team = None,
    prompts: Prompts = None,
    temperature: Temperature = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    max_seconds: MaxSeconds = None,
    max_cost: MaxCost = None,
    option: AgentOptions = None,
    plugins: Plugins = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> int:
    """Run one agent on one task."""
    from agent.core.budget import Budget
    from console.running import checked_budget, finish_memories, make_agent, run_task

    if step and task == "-":
        raise UsageError(t("--step needs standard input for your choices. Give the task as an argument."))
    options = agent_options(tools, model, max_steps, kb, team, temperature, option)
    made = make_agent(agent, options | {"session": session}, prompts)
    budget = checked_budget(Budget(max_calls, max_tokens, max_seconds, max_cost), [made.llm])
    code = run_task(made, task_text(task), step=step, verbose=verbose, as_json=as_json, budget=budget)
    finish_memories()
    return code


@app.command()
def chat(
    agent: Annotated[str, Option("--agent", help="The agent to talk to.")] = "chat",
    session: Session = "default",
    kb: Kb = "default",
    resume: Annotated[bool, Option("--resume", help="Continue the session's latest conversation.")] = False,
    tools: Tools = None,
    approve: Approve = None,
    model: ModelOrProfile = None,
    max_steps: MaxSteps = None,
    team: Team = None,
    prompts: Prompts = None,
    temperature: Temperature = None,
    option: AgentOptions = None,
    plugins: Plugins = None,
) -> int:
    """Have a conversation."""
    from console.chat import Chat
    from console.running import make_agent

    options = agent_options(tools, model, max_steps, kb, team, temperature, option)
    made = make_agent(agent, options | {"session": session}, prompts)
    return Chat(made, resume=resume).run()
