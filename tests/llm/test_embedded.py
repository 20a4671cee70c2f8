import asyncio
from collections import namedtuple

import pytest

from agent.core.read_ahead import read_ahead
from agent.direct_agent import DirectAgent
from agent.plan_and_solve_agent import Plan
from agent.react_agent import ReActAgent
from llm.embedded import backend, preparation, process
from llm.llm_client import get_llm_client
from llm.messages import user
from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.events import Delta, WireReply
from tests.support.runs import notices, of_type, run

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
needs_runtime = pytest.mark.skipif(not preparation.importlib.util.find_spec("mistralrs"), reason="no wheel here")


@pytest.fixture
def broken_model(tmp_path, configure):
    (folder := tmp_path / "model").mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(b"x" * 1000)
    configure(LLM_MODEL=folder)


@needs_runtime
def test_when_neither_model_can_be_fetched_the_mirror_setting_is_named(services):
    response = run(kind=DirectAgent)
    assert "HF_ENDPOINT" in response.error
    assert "SmolLM2" in notices(response)
    assert "/api/models/Qwen/Qwen3-1.7B" in [seen.path for seen in services.seen]


@needs_runtime
def test_too_little_disk_stops_before_any_work(broken_model, monkeypatch, capsys):
    monkeypatch.setattr(preparation.shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(10))
    assert "not enough disk" in run(kind=DirectAgent).error
    assert "makes mistakes" in capsys.readouterr().err


@needs_runtime
def test_a_model_that_cannot_be_loaded_is_an_error_and_leaves_nothing(broken_model, tmp_path):
    assert "runtime stopped" in run(kind=DirectAgent).error
    assert [path for path in (tmp_path / "hf").glob("*/*/*") if path.is_dir()] == []


def test_without_the_runtime_another_provider_is_suggested(monkeypatch):
    monkeypatch.setattr(preparation.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match="Ollama"):
        run(kind=DirectAgent)


@pytest.fixture
def tiny(configure, monkeypatch):
    monkeypatch.setattr(backend, "PREFERRED_MODEL", "./no such folder")
    monkeypatch.setattr(backend, "FALLBACK_MODEL", TINY)
    configure(LLM_MAX_TOKENS=200)
    yield
    get_llm_client().close()


@pytest.mark.models
def test_a_real_model_falls_back_and_streams(tiny):
    first = run("What is the capital of France?", DirectAgent)
    assert "Paris" in first.answer
    assert TINY in notices(first)
    assert len(of_type(first, Delta)) > 1
    assert first.usage.input_tokens > 10


@pytest.mark.models
def test_a_real_model_is_held_to_the_schema(tiny):
    plan = asyncio.run(get_llm_client().structured(RunContext(), [user("List two steps to make tea.")], Plan))
    assert plan.steps
    response = run("Use the calculator: 12 * 12", max_steps=1)
    assert response.ok
    assert all(set(use.arguments) == {"expression"} for use in response.tool_calls)


@pytest.mark.models
def test_reading_ahead_stores_nothing_and_leaves_the_prompt_cached(tiny, home):
    asyncio.run(get_llm_client().backend.prepare(RunContext(), None))
    asyncio.run(read_ahead(ReActAgent(tool_names=["calculator"])))
    assert not (home / "runs").exists()
    first = of_type(run("What is 12 * 12?", max_steps=1), WireReply)[0]
    assert first.input_tokens - first.cached_tokens < 40 < first.cached_tokens


def test_reading_ahead_costs_a_provider_nothing_and_starts_no_download(services, request):
    asyncio.run(read_ahead(DirectAgent()))
    model = request.getfixturevalue("model")
    asyncio.run(read_ahead(DirectAgent()))
    assert (services.seen, model.seen) == ([], [])


@pytest.mark.models
def test_a_worker_that_has_grown_is_replaced_without_losing_a_call(tiny, configure, monkeypatch):
    async def four_at_once():
        return await asyncio.gather(*(DirectAgent().run(f"Say {number}.") for number in range(4)))

    configure(LLM_MAX_TOKENS=4)
    monkeypatch.setattr(process, "_SHARE_FOR_THE_CACHE", -1)
    responses = asyncio.run(four_at_once())  # each is cut short, and so asks twice
    assert {response.stop_reason for response in responses} <= {"answered", "truncated"}
    (worker,) = get_llm_client().backend._serving.values()
    asyncio.run(four_at_once())
    assert worker.ended
