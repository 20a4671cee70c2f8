"""The client against real servers, with a tiny real model. `.ci/run` installs both from conda-forge."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2
import pytest
from pydantic import BaseModel

from agent.direct_agent import DirectAgent
from llm.llm_client import get_llm_client
from llm.messages import assistant, tool_result, user
from runtime.context import RunContext
from runtime.events import Delta, WireRequest
from tests.support.model import call
from tests.support.runs import notices, of_type, run
from tools.builtin.calculator.tool import CALCULATOR
from tools.tool_manager import ToolManager

pytestmark = pytest.mark.models
CONTEXT = 768

# The tiny model's own template has no tools. This one has them, and shows the model its earlier calls.
WITH_TOOLS = """\
{%- if tools %}<|im_start|>system
Call these tools as <tool_call>{"name": "...", "arguments": {}}</tool_call>: {{ tools | tojson }}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
OLLAMA_TEMPLATE = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


class Capital(BaseModel):
    city: str


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, env=None):
    url = f"http://127.0.0.1:{port}/v1"
    process = subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            assert process.poll() is None, "the server has stopped"
            with suppress(httpx2.TransportError):
                if httpx2.get(f"{url}/models", trust_env=False).is_success:
                    break
            time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait()


def llama_server(*options):
    port = free_port()
    return serving([installed("llama-server"), "--offline", "--port", port, "-c", CONTEXT, "-t", 1, *options], port)


@pytest.fixture(scope="module")
def llama_cpp(tiny_gguf):
    with llama_server("-m", tiny_gguf) as url:
        yield {"LLM_BASE_URL": url}


@pytest.fixture(scope="module")
def ollama(tiny_gguf, tmp_path_factory):
    program, port, folder = installed("ollama"), free_port(), tmp_path_factory.mktemp("ollama")
    env = os.environ | {"HOME": str(folder), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    (folder / "Modelfile").write_text(
        f'FROM {tiny_gguf}\nTEMPLATE """{OLLAMA_TEMPLATE}"""\nPARAMETER num_thread 1\n', encoding="utf-8"
    )
    with serving([program, "serve"], port, env | {"OLLAMA_CONTEXT_LENGTH": str(CONTEXT)}) as url:
        subprocess.run([program, "create", "tiny"], cwd=folder, env=env, check=True, capture_output=True)
        yield {"LLM_PROVIDER": "ollama", "LLM_BASE_URL": url}


@pytest.fixture(params=["llama_cpp", "ollama"])
def server(request, configure):
    configure(**request.getfixturevalue(request.param), LLM_TEMPERATURE=0, LLM_MAX_TOKENS=100, LLM_TIMEOUT=60)
    return request.param


def test_a_reply_streams_and_is_counted(server):
    response = run("What is the capital of France?", DirectAgent)
    assert "Paris" in response.answer
    assert len(of_type(response, Delta)) > 1
    assert response.usage.input_tokens > 10


def after_examples(question):
    """A model this small calls a tool only to go on with a pattern. The pattern is a history of native calls."""
    messages, events = [], []
    for number in range(2):
        made = call("calculator", {"expression": "12 * 14"})
        messages += [user("What is 12 * 14?"), assistant("") | {"tool_calls": [made]}, tool_result(made["id"], "168")]
        messages += [assistant("It is 168.")] if question or not number else []
    ctx = RunContext(listeners=(events.append,))
    tools = asyncio.run(ToolManager([CALCULATOR]).offer(ctx))
    reply = asyncio.run(get_llm_client().complete(ctx, [*messages, *[user(question)] * bool(question)], tools))
    return reply, [event for event in events if isinstance(event, WireRequest)][-1]


def test_a_template_without_tools_gets_them_in_the_prompt(server):
    reply, sent = after_examples("What is 12 * 14?")
    assert (sent.tools, reply.tool_calls[0].arguments) == ([], {"expression": "12 * 14"})
    assert "168" in after_examples("")[0].text


def test_a_template_with_tools_makes_a_native_round_trip(tiny_gguf, configure):
    with llama_server("-m", tiny_gguf, "--chat-template", WITH_TOOLS) as url:
        configure(LLM_BASE_URL=url, LLM_TEMPERATURE=0, LLM_MAX_TOKENS=100, LLM_TIMEOUT=60)
        reply, sent = after_examples("What is 12 * 14?")
        assert (bool(sent.tools), reply.tool_calls[0].arguments) == (True, {"expression": "12 * 14"})
        assert "168" in after_examples("")[0].text


def test_structured_output_fits_its_shape(server):
    assert asyncio.run(
        get_llm_client().structured(RunContext(), [user("What is the capital of France?")], Capital)
    ).city


def test_a_prompt_that_is_too_long_is_never_cut_in_silence(server):
    response = run("word " * 2 * CONTEXT + "Say hello.", DirectAgent)
    assert "too long" in (response.error or "") or "cut the prompt" in notices(response)


def test_ollama_tells_the_size_of_its_context(ollama, configure):
    configure(**ollama)
    assert asyncio.run(get_llm_client().context_tokens(RunContext())) == CONTEXT


def test_a_model_that_ollama_lacks_is_named(ollama, configure):
    configure(**ollama, LLM_MODEL="missing")
    assert "no such model" in run(kind=DirectAgent).error


def test_a_model_that_llama_cpp_lacks_is_named(tiny_gguf, configure):
    with llama_server("--models-dir", tiny_gguf.parent) as url:  # with a single model, it ignores the name
        configure(LLM_BASE_URL=url, LLM_MODEL="missing")
        assert "no such model" in run(kind=DirectAgent).error
