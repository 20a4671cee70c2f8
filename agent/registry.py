"""The agents by name, as commands and run files refer to them."""

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from agent.direct_agent import DirectAgent
from agent.plan_and_solve_agent import PlanAndSolveAgent
from agent.react_agent import ReActAgent
from agent.reflection_agent import ReflectionAgent
from runtime.errors import UsageError
from runtime.i18n import t

AGENTS: dict[str, type[Agent]] = {
    kind.name: kind for kind in (DirectAgent, ReActAgent, PlanAndSolveAgent, ReflectionAgent, ChatAgent)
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
