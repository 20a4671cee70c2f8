"""Running an agent at the terminal: the trace while it works, then the answer and the totals."""

import asyncio
import math
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import Any

from agent.context.read_ahead import read_ahead
from agent.core.agent import Agent
from agent.core.budget import Budget
from agent.core.response import AgentResponse
from agent.registry import agent_class, check_options
from console.approving import approver
from console.configuration.first_start import offer_setup
from console.trace import Trace
from lab.replay.step import StepSeam
from lab.report.ending import source_lines, totals
from llm.calling.spending import Amount, Purse, paid_from
from llm.llm_client import LLMClient
from llm.profiles import client_and_model
from memory.keeper import get_memory_keeper
from memory.views import DecisionPrinter
from runtime import status
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.line_input import ask_user, at_terminal
from runtime.threads import in_background, in_thread


def make_agent(name: str, options: Json, prompts: Path | None = None) -> Agent:
    kind = agent_class(name)
    check_options([kind], options)
    if prompts:
        from lab.projects.prompts import read_overlay

        options = options | {"prompt_overlay": read_overlay(prompts, screen.warn)}
    offer_setup()
    if "model" in options:
        llm, model = client_and_model(options["model"])
        options = options | {"llm": llm, "model": model}
    agent = kind(**(options | kind.own_options(options)))
    agent.llm.check_settings()  # before the user has typed a task
    return agent


def spending_at_most(tokens: int | None, cost: float | None) -> AbstractContextManager[None]:
    """A limit for all the runs inside it together."""
    return paid_from(Purse(Amount(tokens or math.inf, cost or math.inf)))


def check_prices(most_money: float | None, clients: Sequence[LLMClient]) -> None:
    """A limit on money must not pass in silence where nothing can be counted. The embedded model costs nothing."""
    if most_money and not all(llm.prices for llm in clients if llm.provider.name != "local"):
        raise UsageError(
            t("A limit on money needs prices. Set LLM_PRICE_INPUT and LLM_PRICE_OUTPUT, or those of the profile.")
        )


def while_the_user_types(agent: Agent) -> None:
    """Any failure is left for the real run to report."""

    async def quietly() -> None:
        status.in_background.set(True)
        await in_thread(lambda: import_module("openai"))  # it takes half a second
        await asyncio.sleep(0.5)  # a notice can be put above the prompt only once that is on the screen
        if agent.llm.provider.name == "local":
            await read_ahead(agent, [screen.NoticesOnce()], [DecisionPrinter()])

    if at_terminal():
        in_background(quietly())


def finish_memories() -> None:
    """Before a clean exit. Ctrl-C leaves the turns for the next start."""
    if (keeper := get_memory_keeper()).is_busy:
        screen.say(t("Finishing with long-term memory..."), "dim")
    keeper.finish()


def run_task(
    agent: Agent,
    task: str,
    *,
    step: bool = False,
    verbose: bool = False,
    as_json: bool = False,
    budget: Budget | None = None,
) -> int:
    seam = StepSeam(ask_user) if step else None
    return watch(
        lambda trace: agent.execute(
            task,
            listeners=[trace],
            background_listeners=[DecisionPrinter()],
            seam=seam,
            approver=approver(),
            budget=budget,
        ),
        verbose=verbose,
        as_json=as_json,
    )


def watch(start: Callable[[Trace], Coroutine[Any, Any, AgentResponse]], *, verbose: bool, as_json: bool) -> int:
    """Returns the exit code. Ctrl-C ends the run, and nothing more."""
    trace = Trace(verbose=verbose)
    try:
        response = asyncio.run(start(trace))
    except KeyboardInterrupt:
        response = trace.tally.response
    finally:
        trace.close()

    if as_json:
        screen.show_json(response.to_json())
    elif response.ok:
        if screen.console(results=True).is_terminal:
            screen.say(t("Answer"), "bold")
        screen.show_result(response.answer)
    elif response.answer:
        screen.say(t("Incomplete answer: {text}", text=response.answer))
    for line in source_lines(trace.tally):
        screen.say(line)
    if response.error:
        screen.show_error(response.error)
    if response.stop_reason == "interrupted":
        screen.say(t("Interrupted."), "yellow")
    screen.say(totals(trace.tally), "dim")
    return 0 if response.ok else 130 if response.stop_reason == "interrupted" else 1
