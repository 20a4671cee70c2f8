"""The agents by name, as commands and run files refer to them."""

from collections.abc import Iterable

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from agent.direct_agent import DirectAgent
from agent.math_agent import MathAgent
from agent.orchestrator_agent import OrchestratorAgent
from agent.plan_and_solve_agent import PlanAndSolveAgent
from agent.react_agent import ReActAgent
from agent.reflection_agent import ReflectionAgent
from agent.team_agent import TeamAgent
from agent.workspace_agent import WorkspaceAgent
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t

AGENTS: dict[str, type[Agent]] = {
    kind.name: kind
    for kind in (
        DirectAgent,
        ReActAgent,
        PlanAndSolveAgent,
        ReflectionAgent,
        ChatAgent,
        OrchestratorAgent,
        MathAgent,
        TeamAgent,
        WorkspaceAgent,
    )
}


def agent_class(name: str) -> type[Agent]:
    if (kind := AGENTS.get(name.strip().lower())) is None:
        raise UsageError(
            t(
                "There is no agent called {name}. Choose from: {known}; or load it with --plugin.",
                name=name,
                known=", ".join(AGENTS),
            )
        )
    return kind


def check_options(kinds: Iterable[type[Agent]], options: Json) -> None:
    """Each option must be for at least one of the agents, or the user would think that it had an effect."""
    known = {name for kind in kinds for name in kind.option_names()}
    if unused := [name for name in options if name not in known]:
        raise UsageError(t("--{name} is for another agent. Leave it out.", name=unused[0]))
