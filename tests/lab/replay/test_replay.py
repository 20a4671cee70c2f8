import asyncio

import pytest

from agent.chat_agent import ChatAgent
from agent.core.conversation import Conversation
from agent.registry import AGENTS
from lab.replay.replay import replay
from runtime.record.run_store import RunStore
from tests.support.model import act, calculate, call, refuse
from tests.support.runs import run
from tools.tool_manager import ToolManager

SCRIPTS = {
    "direct": ["answer"],
    "react": [refuse(500, "blip"), calculate("1/0"), calculate("2"), "answer"],
    "plan": [{"steps": ["a", "b"]}, calculate("1"), "A", "B", "answer"],
    "reflection": ["draft", {"critique": "no", "approved": False}, "answer", {"critique": "", "approved": True}],
    "chat": [calculate("1"), "answer"],
    "code": ["```python\nprint(calculator('1'))\n```", "answer"],
    "vote": ["answer"] * 4,
    "reflexion": ["answer"],
    "tree": ["Final answer: 1", "sure"],
    "orchestrator": [
        {"question": "q"},
        {"calls": [{"id": "E1", "tool": "calculator", "arguments": {"expression": "1"}}]},
        "answer",
    ],
    "workspace": [act(call("write_file", {"path": "a.txt", "content": "a"})), "answer"],
    "math": [calculate("1"), "Final answer: 1"],
    "shopkeeper": [act(call("get_order", {"order_id": "A101"})), "answer"],
    "team": [act(call("transfer_to_agent", {"agent_name": "weather_assistant"})), "answer"],
}


def replayed(home, reference="last", check=True):
    return asyncio.run(replay(RunStore(home).open(reference), check=check))


def timeless(response):
    return response.to_json() | {"seconds": 0}


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_replays_without_settings_or_network(name, model, home, configure):
    model.script(*SCRIPTS[name])
    original = run(kind=AGENTS[name].load(), tool_names=None if name == "workspace" else ["calculator"])
    configure(LLM_BASE_URL="not even a URL", LLM_API_KEY=None)
    assert original.answer == ("Final answer: 1" if name in ("math", "tree") else "answer")
    stored = RunStore(home).paths()
    assert timeless(replayed(home)) == timeless(replayed(home, check=False)) == timeless(original)
    assert RunStore(home).paths() == stored


def test_parallel_calls_replay_by_place_and_are_not_run_again(model, home):
    finished = []

    async def wait(seconds: float) -> str:
        """Take some time."""
        await asyncio.sleep(seconds)
        finished.append(seconds)
        return f"waited {seconds}"

    model.script(act(call("wait", {"seconds": 0.05}), call("wait", {"seconds": 0})), "done")
    original = run(tools=ToolManager([wait]), tool_names=None)
    assert replayed(home).tool_calls == original.tool_calls
    assert finished == [0, 0.05]


def test_a_chat_turn_replays_with_its_history_and_saves_nothing(model, home):
    model.script("one", "two")
    agent = ChatAgent(tool_names=[])
    agent.run_sync("first")
    agent.run_sync("second")
    assert replayed(home).answer == "two"
    assert Conversation(resume=True).length("default") == 2


def test_a_run_replays_whatever_has_changed_since(model, home, monkeypatch):
    model.script("answer")
    run()
    monkeypatch.setattr("runtime.context.read_prompt", lambda path: "A new prompt.")
    monkeypatch.setattr("agent.react_agent.ReActAgent.solve", None)
    assert replayed(home, check=False).answer == "answer"


def test_a_failure_replays_as_the_same_failure(model, home):
    model.script(refuse(401, "bad key"))
    original = run()
    assert replayed(home).error == original.error


def test_a_check_stops_where_a_request_differs(model, home):
    model.script("answer")
    path = RunStore(home).find(run("the task").run_id)
    path.write_text(
        path.read_text(encoding="utf-8").replace('"task": "the task"', '"task": "another"'), encoding="utf-8"
    )
    error = replayed(home, str(path)).error
    assert "model1 differs" in error
    assert '+another"' in error


@pytest.mark.parametrize("check", [False, True])
def test_a_killed_run_replays_as_far_as_it_got(model, home, check):
    model.script(calculate("6*7"), "answer")
    path = RunStore(home).find(run().run_id)
    path.write_text("".join(path.read_text(encoding="utf-8").splitlines(keepends=True)[:-3]), encoding="utf-8")
    response = replayed(home, check=check)
    assert response.tool_calls[0].result == "42"
    assert "ends at model2" in response.error


def test_an_agent_that_now_stops_early_is_not_passed(model, home):
    model.script("answer")
    path = RunStore(home).find(run().run_id)
    path.write_text(
        path.read_text(encoding="utf-8").replace('"answer": "answer"', '"answer": "another"'), encoding="utf-8"
    )
    assert "ended differently" in replayed(home).error
