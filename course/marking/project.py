"""The course's project, as its checks see it. It imports our packages, so it runs as a submission does."""

import asyncio
import json
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from agent.core.agent import Agent
from agent.core.budget import Budget
from agent.core.response import AgentResponse
from lab.submissions.loading import Submission, agents_of
from lab.submissions.remote_agent import RemoteAgent
from llm.messages import text_of
from llm.scripted import ScriptedLLM
from runtime.errors import PlaygroundError
from runtime.i18n import LANGUAGES, language
from runtime.settings import get_settings, in_home
from runtime.text.decoding import decode
from runtime.workspace.folder import Files

FOLDER = Path(__file__).parents[1] / "units" / "16-project"
_BUDGET = Budget(calls=30, seconds=10)


def language_of_the_shop(files: Files) -> str:
    """The student's own copy of the shop only says which of ours they worked with."""
    own = decode(files.get("shop.json", b""))
    named = (tag for tag in LANGUAGES if all(name in own for name in _shop_in(tag)["boats"]))
    return next(named, language())


def tasks_for(files: Files) -> Path:
    """Never the student's own copy, in which anything may stand."""
    return FOLDER / f"tasks.{language_of_the_shop(files)}.jsonl"


def with_the_shop(files: Files) -> Files:
    """And without the tasks, whose answers an agent could simply read."""
    shop = (FOLDER / f"shop.{language_of_the_shop(files)}.json").read_bytes()
    return {"shop.json": shop} | {name: data for name, data in files.items() if name != "tasks.jsonl"}


def _shop_in(tag: str) -> Any:
    return json.loads((FOLDER / f"shop.{tag}.json").read_bytes())


class ProjectCode:
    def __init__(self, files: Files) -> None:
        self._files, self.shop = with_the_shop(files), _shop_in(language_of_the_shop(files))
        self.agents, self.tools, self.problem = list[type[Agent]](), list[str](), ""
        try:
            self.agents, self.tools = asyncio.run(agents_of(Submission("project", Path(), self._files)))
        except PlaygroundError as error:
            self.problem = str(error)
        self.sent = cache(self._sent)

    def _sent(self, question: str) -> str:
        """All that the agent sends to a model that never helps."""
        if self.problem:
            raise PlaygroundError(self.problem)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # a check is no run of the user's
            llm = ScriptedLLM(["Final answer: 1"] * 30, in_home(get_settings(), Path(home)))
            agent = self.agents[-1](llm=llm, tool_names=["calculator", *self.tools])
            response = asyncio.run(_run(agent, question))
        if response.error and not llm.requests:
            raise PlaygroundError(response.error)
        return "\n".join(text_of(message) for request in llm.requests for message in request["messages"])


async def _run(agent: Agent, question: str) -> AgentResponse:
    assert isinstance(agent, RemoteAgent)
    async with agent.in_its_process():
        return await agent.execute(question, isolated=True, budget=_BUDGET)
