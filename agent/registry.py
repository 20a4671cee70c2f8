"""Every agent, described once. The menu, the commands, compare, the web page and run files all read this list.

An entry names its class in a text, and imports it on first use. That is why the menu and `--help` appear at once.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from runtime.errors import UsageError
from runtime.i18n import t, translate_later
from runtime.own_copies import own_copy

if TYPE_CHECKING:
    from agent.core.agent import Agent

BASELINE = "direct"  # what the others are compared with


@dataclass(frozen=True)
class AgentEntry:
    name: str
    source: "str | type[Agent]"  # "module:Class", or the class itself
    title: str
    examples: tuple[str, ...] = ()  # tasks that suit it
    converses: bool = False  # the menu opens a conversation with it, in place of asking for one task
    compared: bool = True  # it takes part in a comparison that names no agents
    prompts: tuple[str, ...] = ()  # those of its own, which the page offers for changing
    project: str = ""  # the name of the plugin that it is from

    def load(self) -> "type[Agent]":
        kind: type[Agent] = resolve_name(self.source) if isinstance(self.source, str) else self.source
        return own_copy(kind)


_BUILT_IN = (
    AgentEntry(
        BASELINE, "agent.direct_agent:DirectAgent", translate_later("Direct: one call, no tools"), prompts=("direct",)
    ),
    AgentEntry(
        "react",
        "agent.react_agent:ReActAgent",
        translate_later("ReAct: think, act, observe, repeat"),
        prompts=("react", "last_answer"),
        examples=(
            translate_later("What is 739214 * 586037?"),
            translate_later("A laptop costs 1299 and is 15% off. What is the price now?"),
        ),
    ),
    AgentEntry(
        "plan",
        "agent.plan_and_solve_agent:PlanAndSolveAgent",
        translate_later("Plan-and-Solve: plan first, then do each step"),
        prompts=("planner", "outliner", "executor", "writer", "synthesizer"),
        examples=(
            translate_later("A hall has 28 rows of 36 seats, and a ticket costs 45. What does a full house bring in?"),
            translate_later("Find the area of a 12.5 by 8 garden, then the cost of turf at 14 for each square metre."),
        ),
    ),
    AgentEntry(
        "reflection",
        "agent.reflection_agent:ReflectionAgent",
        translate_later("Reflection: draft, review, revise"),
        prompts=("writer", "reviewer", "revision_task"),
        examples=(translate_later("Write a Python function that tells whether a year is a leap year."),),
    ),
    AgentEntry(
        "chat",
        "agent.chat_agent:ChatAgent",
        translate_later("Chat: a conversation, with tools"),
        prompts=("chat",),
        converses=True,
        compared=False,
    ),
    AgentEntry(
        "code",
        "agent.code_agent:CodeAgent",
        translate_later("Code: write a program, run it, read its output"),
        prompts=("coder", "coder_example"),
        examples=(
            translate_later("What is the sum of all the prime numbers below 10000?"),
            translate_later("I save 2750 a year at 3.2% interest. How much do I have after 25 years?"),
        ),
        compared=False,
    ),
    AgentEntry(
        "vote",
        "agent.vote_agent:VoteAgent",
        translate_later("Vote: answer several times, take the commonest answer"),
        prompts=("direct",),
        examples=(translate_later("Mia is 3 times as old as Leo, and in 8 years twice as old. How old is Mia?"),),
        compared=False,
    ),
    AgentEntry(
        "reflexion",
        "agent.reflexion_agent:ReflexionAgent",
        translate_later("Reflexion: try, run tests, learn the lesson, try again"),
        prompts=("direct", "tester", "lesson_task", "retry_task"),
        examples=(translate_later("Write a Python function pack(text). pack('aaabcc') gives 'a3bc2'."),),
        compared=False,
    ),
    AgentEntry(
        "tree",
        "agent.tree_agent:TreeAgent",
        translate_later("Tree of Thoughts: propose, value, back up"),
        prompts=("proposer", "valuer", "puzzle_proposer", "puzzle_valuer"),
        examples=(translate_later("Use each of the numbers 2 5 7 9 once, with + - * / and brackets, to make 24."),),
        compared=False,
    ),
    AgentEntry(
        "orchestrator",
        "agent.orchestrator_agent:OrchestratorAgent",
        translate_later("Orchestrator: plan all the tool calls, run them at once"),
        prompts=("call_planner", "answerer"),
        converses=True,
        compared=False,
    ),
    AgentEntry(
        "math",
        "agent.math_agent:MathAgent",
        translate_later("Math tutor: exact computation, explained"),
        prompts=("math",),
        examples=(
            translate_later("Solve x^2 - 7x + 12 = 0."),
            translate_later("What is the derivative of x^3 * sin(x)?"),
        ),
        compared=False,
    ),
    AgentEntry(
        "team",
        "agent.team_agent:TeamAgent",
        translate_later("Team: a coordinator hands over to a specialist"),
        prompts=("transfer",),
        examples=(
            translate_later("Translate 'good evening' into French."),
            translate_later("What is the weather in Taipei?"),
        ),
        compared=False,
    ),
    AgentEntry(
        "workspace",
        "agent.workspace_agent:WorkspaceAgent",
        translate_later("Workspace: files and Python in a sandbox"),
        prompts=("workspace",),
        converses=True,
        compared=False,
    ),
    AgentEntry(
        "shopkeeper",
        "agent.shopkeeper_agent:ShopkeeperAgent",
        translate_later("Shop: be a customer, and watch the orders change"),
        prompts=("chat", "shop_policy", "shop_policy_zh"),
        converses=True,
        compared=False,
    ),
)
BUILT_IN = {entry.name: entry for entry in _BUILT_IN}
AGENTS = dict(BUILT_IN)  # with those of the plugins


def agent_class(name: str) -> "type[Agent]":
    if len(entries := entries_called(name)) > 1:
        known = ", ".join(entry.name for entry in entries)
        raise UsageError(t("Several agents are called {name}. Choose from: {known}.", name=name, known=known))
    return entries[0].load()


def entries_called(name: str) -> list[AgentEntry]:
    """The agent `mine` of the plugin `alice` answers to alice/mine, to mine and to alice."""

    def other_names(entry: AgentEntry) -> tuple[str, ...]:
        project, own = entry.project.lower(), entry.name.rpartition("/")[2]
        return (project, own, f"{project}/{own}") if project else ()

    wanted = name.strip().lower()
    exact = [entry for entry in AGENTS.values() if entry.name.lower() == wanted]
    if not (entries := exact or [entry for entry in AGENTS.values() if wanted in other_names(entry)]):
        raise UsageError(
            t(
                "There is no agent called {name}. Choose from: {known}; or load it with --plugin.",
                name=name,
                known=", ".join(AGENTS),
            )
        )
    return entries


def check_options(kinds: "Iterable[type[Agent]]", options: Mapping[str, object]) -> None:
    """Each option must be for at least one of the agents, or the user would think that it had an effect."""
    known = {name for kind in kinds for name in kind.option_names()}
    if unused := [name for name in options if name not in known]:
        raise UsageError(
            t(
                "The option {name} is for another agent. Leave it out, or choose from: {known}.",
                name=unused[0],
                known=", ".join(sorted(known)),
            )
        )
