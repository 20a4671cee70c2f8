"""Tool time for 8 independent calls of 0.5 s each, with a scripted model.

python -m benchmarks.parallel_calls
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from agent.core.agent import Agent
from agent.core.conversation import Conversation
from agent.orchestrator_agent import OrchestratorAgent
from agent.react_agent import ReActAgent
from database.db_connection import DbConnection
from llm.scripted import ScriptedLLM, tool_call
from runtime.events import Event, ToolRequest, ToolResult
from runtime.settings import Settings
from tools.tool_manager import ToolManager

CALLS, SECONDS, ROUNDS = 8, 0.5, 5


def slow_lookup(key: int) -> int:
    """Look something up, slowly."""
    time.sleep(SECONDS)
    return key


def tool_time(agent: Agent) -> float:
    """From the first call's start to the last one's end."""
    events: list[Event] = []
    response = agent.run_sync("Look them all up.", listeners=[events.append])
    assert [use.result for use in response.tool_calls] == list(map(str, range(CALLS))), response
    times = [event.at for event in events if isinstance(event, ToolRequest | ToolResult)]
    return max(times) - min(times)


def main(settings: Settings, db: DbConnection) -> None:
    tools = ToolManager([slow_lookup])
    plan = {"calls": [{"id": f"E{key}", "tool": "slow_lookup", "arguments": {"key": key}} for key in range(CALLS)]}
    calls = [call for key in range(CALLS) for call in tool_call("slow_lookup", key=key)]
    agents = [
        OrchestratorAgent(
            llm=ScriptedLLM([{"question": "?"}, plan, "Done."] * ROUNDS, settings),
            tools=tools,
            conversation=Conversation(db=db),
        ),
        ReActAgent(llm=ScriptedLLM([calls, "Done."] * ROUNDS, settings), tools=tools),
    ]
    for agent in agents:
        times = [tool_time(agent) for _ in range(ROUNDS)]
        print(f"{agent.name}: median {median(times):.3f} s, worst {max(times):.3f} s of {ROUNDS}")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        closing(DbConnection(chosen := Settings(playground_home=Path(home)))) as db,
    ):
        main(chosen, db)
