import asyncio
import re
from collections import namedtuple

import httpx2
import psutil
import pytest

from agent.context.read_ahead import read_ahead
from agent.direct_agent import DirectAgent
from agent.plan_and_solve_agent import Plan
from agent.react_agent import ReActAgent
from llm import hub as hub_client
from llm.backends.embedded import disk_and_memory, gguf_model, loaded_model, turns
from llm.llm_client import get_llm_client
from llm.messages import assistant, user
from llm.prompting import first_choice
from runtime.context import RunContext
from runtime.errors import ModelError, UsageError
from runtime.events import Delta, WireReply
from runtime.settings import get_settings
from tests.support.hub import Hub
from tests.support.runs import of_type, run, wait_until

DEFAULT_REPOSITORY = "ggml-org/SmolLM3-3B-GGUF"
TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("m-Q4_K_M.gguf", "m-IQ4_K_M.gguf", "m-Q8_0.gguf", "m-Q6_K_L.gguf", "mmproj-Q4_K_M.gguf", "README.md")
PARTS = ("f16/m-F16-00001-of-00002.gguf", "f16/m-F16-00002-of-00002.gguf")


@pytest.fixture(autouse=True)
def unload():
    yield
    get_llm_client().close()


@pytest.fixture
def hub(tmp_path, configure):
    (file := tmp_path / "weights").write_bytes(b"GGUF, but no model")
    with Hub({"someone/m": dict.fromkeys(FILES + PARTS, file), DEFAULT_REPOSITORY: {FILES[0]: file}}) as server:
        configure(HF_ENDPOINT=server.url)
        yield server


@pytest.fixture
def safetensors_folder(tmp_path, configure):
    (folder := tmp_path / "model").mkdir()
    (folder / "config.json").write_text("{}", encoding="utf-8")
    (folder / "model.safetensors").write_bytes(b"x" * 1000)
    configure(LLM_MODEL=folder)


@pytest.mark.parametrize(
    ("name", "fetched"),
    [
        ("SmolLM3-3B", FILES[:1]),
        ("someone/m", FILES[:1]),
        ("someone/m:q8_0", ("m-Q8_0.gguf",)),
        ("hf.co/someone/m/m-Q8_0.gguf", ("m-Q8_0.gguf",)),
        ("someone/m:F16", PARTS),
    ],
)
def test_only_the_wanted_file_is_downloaded_and_then_found_offline(hub, caplog, name, fetched):
    assert gguf_model.on_disk(get_settings(), name) is None
    file = gguf_model.download(get_settings(), name, 8192)
    assert hub.downloaded == [path.rpartition("/")[2] for path in fetched]
    assert "1.6 GB of memory" in caplog.text
    hub.seen.clear()
    assert (gguf_model.on_disk(get_settings(), name), hub.seen) == (file, [])


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("someone/m:Q6_K", "no GGUF file for Q6_K"),
        ("nobody/m", "HF_ENDPOINT"),
        ("models/missing.gguf", "no model file"),
        ("qwen3:4b", "no model file"),
        (__file__, "not a GGUF file"),
        ("someone/m", "If it is damaged, delete"),
    ],
)
def test_a_model_that_cannot_be_had_says_what_to_do(hub, configure, name, advice):
    configure(LLM_MODEL=name)
    assert advice in run(kind=DirectAgent).error


def test_when_the_hub_cannot_be_reached_a_mirror_is_offered(services):
    error = run(kind=DirectAgent).error
    assert "HF_ENDPOINT" in error
    assert hub_client.MIRROR in error
    assert f"/api/models/{DEFAULT_REPOSITORY}" in [seen.path for seen in services.seen]


def test_too_little_disk_stops_before_the_download(hub, monkeypatch, caplog):
    monkeypatch.setattr(disk_and_memory.shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(10))
    assert "not enough disk" in run(kind=DirectAgent).error
    assert ("makes mistakes" in caplog.text, hub.downloaded) == (True, [])


def test_safetensors_weights_get_one_line_that_says_what_to_use(safetensors_folder, cli):
    result = cli("run", "direct", "Hello")
    assert (result.returncode, "has no GGUF file. Set LLM_MODEL to its GGUF version" in result.stderr) == (2, True)


def test_without_the_runtime_another_provider_is_suggested(monkeypatch):
    monkeypatch.setattr(loaded_model.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match="Ollama"):
        run(kind=DirectAgent)


def test_reading_ahead_costs_a_provider_nothing_and_starts_no_download(services, request):
    asyncio.run(read_ahead(DirectAgent()))
    model = request.getfixturevalue("model")
    asyncio.run(read_ahead(DirectAgent()))
    assert (services.seen, model.seen) == ([], [])


def test_background_work_gives_way_and_starts_again(monkeypatch):
    monkeypatch.setattr(turns, "IDLE_SECONDS", 0)
    order, shared, started = [], turns.Turns(), asyncio.Event()

    async def background():
        order.append("background")
        if not started.is_set():
            started.set()
            await asyncio.Future()
        return "finished"

    async def both():
        waiting = asyncio.ensure_future(shared.when_idle(background))
        await started.wait()
        async with shared.take():
            order.append("urgent")
        return await waiting

    assert (asyncio.run(both()), order) == ("finished", ["background", "urgent", "background"])


@pytest.fixture
def tiny(configure, tiny_gguf):
    configure(LLM_MODEL=tiny_gguf, LLM_MAX_TOKENS=100)


def server_of(llm):
    (model,) = llm.backend._loaded.values()
    return model.process


@pytest.mark.models
def test_with_no_settings_the_default_is_downloaded_and_streams(configure, tiny_gguf, tmp_path):
    with Hub({DEFAULT_REPOSITORY: {FILES[0]: tiny_gguf}}) as hub:
        configure(HF_ENDPOINT=hub.url, HF_HOME=tmp_path / "hf", HF_HUB_CACHE=None)
        response = run("What is the capital of France?", DirectAgent)
    assert "Paris" in response.answer
    assert len(of_type(response, Delta)) > 1
    assert response.usage.input_tokens > 10


@pytest.mark.models
def test_a_real_model_is_held_to_the_schema(tiny, configure):
    configure(LLM_MAX_TOKENS=300)  # room for the longest thought that the grammar allows
    plan = asyncio.run(get_llm_client().structured(RunContext(), [user("List two steps to make tea.")], Plan))
    assert plan.steps

    # A model this small chooses at random, so it is left nothing else to choose.
    def lamp(on: bool) -> str:
        """Switch the lamp."""
        return "Done."

    response = run("Light, please.", tools=[lamp], tool_names=None, max_steps=1, prompt_overlay={"own_skills": "none"})
    assert response.tool_calls
    assert all(set(use.arguments) == {"on"} for use in response.tool_calls)


@pytest.mark.models
def test_the_real_runtime_holds_a_model_to_a_quote_from_its_search(tiny):
    def look_up(query: str) -> str:
        """Look up a fact."""
        return "The bridge was opened by Ann in 1994. 桥长两百米。"

    response = run(
        "Who opened the bridge?", tools=[look_up], tool_names=None, max_steps=2, prompt_overlay={"own_skills": "none"}
    )
    replies = [reply.message["content"] for reply in of_type(response, WireReply)]
    assert replies[0] == first_choice.OPENING + 'look_up"'
    quote = next(
        re.match(r'Thought: The result says "([^"]*)', reply) for reply in replies if "The result says" in reply
    )
    assert quote[1] in look_up("")


@pytest.mark.models
def test_the_start_of_a_prompt_is_kept_across_starts_and_holds_no_task(tiny, home):
    def new_tokens():
        first = of_type(run("What is 12 * 12?", DirectAgent), WireReply)[0]
        get_llm_client().close()
        return first.input_tokens - first.cached_tokens

    asyncio.run(read_ahead(DirectAgent()))
    assert not (home / "runs").exists()
    get_llm_client().close()
    (saved,) = (home / "cache" / "prompts").iterdir()
    before = saved.stat().st_ino, saved.read_bytes()
    assert new_tokens() < 45
    assert (saved.stat().st_ino, saved.read_bytes()) == before
    saved.write_bytes(b"damaged")
    assert new_tokens() < 45
    assert saved.stat().st_size == len(before[1])


@pytest.mark.models
def test_reading_ahead_covers_the_choice_of_a_tool_and_the_step_after_it(tiny):
    asyncio.run(read_ahead(ReActAgent(tool_names=["date_calculator"])))
    choice, step, *_ = of_type(run("What day is it?", tool_names=["date_calculator"], max_steps=1), WireReply)
    assert all(reply.input_tokens - reply.cached_tokens < 45 for reply in (choice, step))


@pytest.mark.models
def test_a_conversation_is_not_read_again_after_another_prompt(tiny, configure):
    configure(LLM_MAX_TOKENS=3)
    llm, events = get_llm_client(), []
    chat = [{"role": "system", "content": "Chat."}, user("A long story. " * 50)]
    other = [{"role": "system", "content": "Extract."}, user("One.")]
    for messages in (other, chat, [other[0], user("Two.")], [*chat, assistant("Yes."), user("And?")]):
        events.clear()
        asyncio.run(llm.complete(RunContext(listeners=(events.append,)), messages))
    assert next(event for event in events if isinstance(event, WireReply)).cached_tokens > 200


@pytest.mark.models
def test_the_server_wants_its_key_listens_on_loopback_and_is_started_again_after_a_crash(tiny):
    assert run("Say hello.", DirectAgent).ok
    server = server_of(get_llm_client())
    child = psutil.Process(server._process.pid)
    assert {one.laddr.ip for one in child.net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}
    assert server.key not in str([child.cmdline(), child.environ()])
    body = {"messages": [user("Hi")], "max_tokens": 1}
    assert httpx2.post(f"{server.address}/v1/chat/completions", json=body, trust_env=False).status_code == 401

    def kill(event):
        if isinstance(event, Delta):
            child.kill()

    with pytest.raises(ModelError, match="runtime stopped"):
        asyncio.run(get_llm_client().complete(RunContext(listeners=(kill,)), [user("Write a long story.")]))
    assert run("Say hello.", DirectAgent).ok


@pytest.mark.models
def test_the_server_ends_when_its_parent_is_killed(tiny, spawn):
    parent = spawn("main.py", "chat", "--agent", "direct")
    parent.stdin.write(b"Hello\n")
    parent.stdin.flush()
    wait_until(lambda: any(child.net_connections() for child in psutil.Process(parent.pid).children()))
    children = psutil.Process(parent.pid).children()
    parent.kill()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
