"""Records the lessons again on the configured model, from a checkout.

python -m lab.record_lessons [NAME...]

A lesson's text explains one particular outcome. A run that turns out otherwise is reported, and the old one is kept.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from agent.core.response import AgentResponse
from agent.math_agent import MathAgent
from agent.orchestrator_agent import OrchestratorAgent
from agent.plan_and_solve_agent import PlanAndSolveAgent
from agent.react_agent import ReActAgent
from agent.reflection_agent import ReflectionAgent
from agent.team_agent import TeamAgent
from database.db_connection import get_db_connection
from lab.lessons.catalog import find_lesson, lessons, recording_path
from lab.replay.calls import tally_of
from lab.scoring import is_correct
from llm.llm_client import LLMClient
from memory.keeper import get_memory_keeper
from rag.document_folder import SAMPLES
from rag.document_preprocess.document_parser import parse
from rag.rag_store import DEFAULT_KB, get_rag_store
from runtime.context import RunContext
from runtime.i18n import t
from runtime.record.run_file import read_run
from runtime.record.run_store import RunStore
from runtime.settings import get_settings
from runtime.terminal import screen
from tools.tool_manager import get_tool_manager


@dataclass(frozen=True)
class Scene:
    kind: type[Agent]
    tools: list[str] | None  # None: the agent's own
    task: str
    as_explained: Callable[[AgentResponse], bool]
    coached: bool = True


def parcel_status(number: int) -> str:
    """Tell where a parcel is."""
    return "At the depot in Ghent."


def _right(answer: str, calls: int) -> Callable[[AgentResponse], bool]:
    return lambda response: is_correct(response.answer, answer) and len(response.tool_calls) == calls


SCENES = {
    "protocol": Scene(ReActAgent, ["calculator"], "What is 4817 * 2953?", _right("14224601", 1)),
    "react": Scene(
        ReActAgent,
        ["calculator"],
        "First use the calculator for 347 * 29. When you have the result, use the calculator again to add 1250 to it.",
        _right("11313", 2),
    ),
    "plan": Scene(
        PlanAndSolveAgent,
        ["calculator"],
        "A hall has 28 rows of 36 seats, and a ticket costs 45 dollars. What does a full house bring in?",
        lambda response: _right("45360", 2)(response) and response.model_calls == 6,
    ),
    "reflection": Scene(
        ReflectionAgent, [], "Write a title for an essay about bees.", lambda response: response.model_calls > 2
    ),
    "blind-spot": Scene(
        ReflectionAgent,
        [],
        "What is 4817 * 2953?",
        lambda response: response.model_calls == 2 and not is_correct(response.answer, "14224601"),
    ),
    "loop": Scene(
        ReActAgent,
        ["parcel_status"],
        "Where is parcel 4471?",
        lambda response: response.stop_reason == "repeating",
        coached=False,
    ),
    "retrieval": Scene(
        ReActAgent,
        ["rag_query"],
        "According to my documents, how big is the deposit for the telescope at Lantern Library?",
        lambda response: "60" in response.answer and [cited["number"] for cited in response.citations] == [1],
    ),
    "memory": Scene(
        ChatAgent,
        [],
        "I live in Ghent. If I lived in Tokyo, I would eat ramen every day.",
        lambda response: (
            response.answer.count("saved") == 1 and "Ghent" in response.answer and "rejected" in response.answer
        ),
    ),
    "mcp": Scene(
        ReActAgent,
        ["weekday"],
        "Use the tool to find the day of the week of 14 March 2031.",
        lambda response: "Friday" in response.answer and len(response.tool_calls) == 1,
    ),
    "orchestrator": Scene(
        OrchestratorAgent,
        ["calculator"],
        "What are 347 * 29, 812 * 46 and 593 * 77?",
        lambda response: (
            (response.model_calls, len(response.tool_calls)) == (3, 3)
            and all(product in response.answer.replace(",", "") for product in ("10063", "37352", "45661"))
        ),
    ),
    "math": Scene(
        MathAgent,
        None,
        "Solve x^2 - 7x + 12 = 0.",
        lambda response: [use.name for use in response.tool_calls if "checked" in use.result] == ["solve"],
    ),
    "team": Scene(
        TeamAgent,
        None,
        "Translate 'good evening' into French.",
        lambda response: [use.name for use in response.tool_calls] == ["transfer_to_agent", "translate"],
    ),
}


def record(names: list[str], home: Path) -> int:
    """Everything is stored under `home`, so none of the user's documents or memories can get into a lesson."""
    server = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "examples" / "calendar_server.py")]}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"calendar": server}}))
    scratch = {"playground_home": home, "mcp_config": home / "mcp.json", "mcp_server_url": None, "chroma_url": None}
    settings = get_settings().model_copy(update=scratch)
    llm, missed = LLMClient(settings), 0
    with closing(get_db_connection(settings)):
        documents, keeper = get_rag_store(settings), get_memory_keeper(settings)
        documents.put(DEFAULT_KB, "lantern-library.md", parse((SAMPLES / "lantern-library.md").read_bytes(), ".md"))
        get_tool_manager().register(parcel_status)
        for name in names:
            scene = SCENES[name]
            agent = scene.kind(llm=llm, tool_names=scene.tools)
            agent.model = asyncio.run(llm.backend.prepare(RunContext(), llm.model_for("llm")))
            llm.quirks_of(agent.model).coached = scene.coached
            agent.run_sync(scene.task)
            keeper.finish()
            newest = RunStore(home).paths()[0]  # for Chat, that is the extraction
            response = tally_of(read_run(newest)).response
            if response.ok and scene.as_explained(response):
                shutil.copyfile(newest, recording_path(name))
                screen.say(t("{name}: recorded. Read the lesson again beside it.", name=name))
            else:
                missed += 1
                outcome = response.error or response.answer
                screen.warn(
                    t(
                        "{name}: kept the old recording, since this run went otherwise: {outcome}",
                        name=name,
                        outcome=outcome,
                    )
                )
    return int(missed > 0)


def main() -> int:
    names = [lesson.name for lesson in (map(find_lesson, sys.argv[1:]) if sys.argv[1:] else lessons())]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        return record(names, Path(home))


if __name__ == "__main__":
    screen.run_program(main)
