"""The limits, errors and habits of particular providers, in the words that they use."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from llm.backends.base import Throttled, Transient
from llm.calling import patience
from llm.encoders.selection import get_embedder, get_reranker
from llm.llm_client import get_llm_client
from runtime.context import RunContext
from runtime.errors import ToolError
from runtime.network import wait_asked_for
from tests.support import ROOT
from tests.support.loopback import Http, Loopback
from tests.support.model import act, calculate, call, chunks, refuse
from tests.support.runs import notices, run
from tools.tool import Tool

QUOTA = "You exceeded your current quota, please check your plan and billing details."


def over_quota(message):
    return Http({"error": {"message": message, "type": "insufficient_quota", "code": "insufficient_quota"}}, 429)


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({}, "Quota exceeded. Please retry in 30.6s.", 30.6),
        ({}, '{"retryDelay": "38s"}', 38),
        ({}, "Please try again in 1m12.5s. Visit", 72.5),
        ({}, "try again in 250ms", 0.25),
        ({}, "Please retry after 20 seconds.", 20),
        ({"retry-after": "7"}, "retry in 1s", 7),
        ({}, "try again in a while", None),
    ],
)
def test_the_wait_that_a_server_asks_for_is_read(headers, body, seconds):
    assert wait_asked_for(headers, body) == seconds


def test_a_throttle_gets_its_whole_budget_and_a_fault_a_few_seconds(monkeypatch):
    monkeypatch.setattr(patience, "FIRST_WAIT_SECONDS", 0.5)

    def waited(failure):
        one = patience.Patience(4, 120)
        return sum(iter(lambda: one.seconds_to_wait(failure), None))

    assert waited(Throttled("", None)) == pytest.approx(120)
    assert (waited(Throttled("", 50)), waited(Throttled("", 500)), waited(Transient("")) < 10) == (100, 0, True)


def test_a_throttle_outlasts_the_retries_and_the_timeout_but_not_its_budget(model, configure):
    configure(LLM_TIMEOUT=2)
    model.script(*[refuse(429, "slow")] * 6, Http([{"error": {"message": "x" * 400 + " retry in 2.1s"}}], 429), "ok")
    assert ((response := run()).answer, "Trying again in 2.1 s" in notices(response)) == ("ok", True)
    configure(LLM_THROTTLE_WAIT=0.05)
    model.otherwise = refuse(429, "slow")
    assert "LLM_THROTTLE_WAIT" in run().error


@pytest.mark.parametrize(
    ("provider", "fault", "has_credit"),
    [
        ("dashscope", over_quota(QUOTA), True),
        ("custom", over_quota(f"{QUOTA} See https://help.aliyun.com/zh/model-studio/error-code#token-limit"), True),
        ("openai", over_quota(QUOTA), False),
        ("dashscope", over_quota("Free allocated quota exceeded."), False),
        ("dashscope", Http({"error": {"message": "Access denied.", "code": "Arrearage"}}, 400), False),
        ("siliconflow", Http({"code": 30001, "message": "Sorry.", "data": None}, 403), False),
    ],
)
def test_a_throttle_is_told_from_an_empty_account(model, configure, provider, fault, has_credit):
    configure(LLM_PROVIDER=provider)
    model.script(fault, "ok")
    response = run()
    assert response.answer == "ok" if has_credit else "no credit" in response.error


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (refuse(400, "API key not valid. Please pass a valid API key."), "LLM_API_KEY"),
        (refuse(400, "Model does not exist. Please check it carefully."), "no such model"),
        (refuse(403, "Your input was flagged."), "refused the request"),
        (refuse(400, "Invalid schema for function 'list_overdue_tasks'"), "refused the request"),
        (refuse(429, "Request too large on tokens per min: Limit 30000, Requested 45000"), "too long"),
    ],
)
def test_the_words_of_a_refusal_count_for_more_than_its_status(model, fault, said):
    model.otherwise = fault
    assert said in run().error


def test_an_evaluation_stops_at_a_wrong_key_and_keeps_what_it_finished(model, cli):
    Path("tasks.csv").write_text(
        "```csv\nquestion,answer\n" + "".join(f"Say {n}.,{n}\n" for n in range(5)) + "```", encoding="utf-8"
    )
    model.script("0")
    model.otherwise = refuse(401, "Bad key")
    result = cli("eval", "tasks.csv", "--agents", "direct")
    assert (result.returncode, len(model.requests), "LLM_API_KEY" in result.stderr) == (1, 2, True)
    model.otherwise = "1"
    assert (cli("eval", "tasks.csv", "--agents", "direct").returncode, len(model.requests)) == (0, 6)


def test_one_long_text_is_halved_and_the_batches_stay_large(encoders):
    refusal = Http({"code": 20015, "message": "The parameter is invalid. Please check again.", "data": None}, 400)
    encoders.refusal = lambda body: max(map(len, body["input"])) > 400 and refusal
    assert len(list(get_embedder().embed(["long " * 200, *["short"] * 63]))) == 64
    assert len(encoders.seen[-1].body["input"]) == 32
    encoders.seen.clear()
    assert len(list(get_embedder().embed(["长" * 3000], as_query=True))) == len(encoders.seen) == 1


@pytest.mark.parametrize("path", ["/compatible-api/v1", "/compatible-api/v1/reranks"])
def test_dashscopes_reranker_is_reached(configure, path):
    with Loopback(lambda seen: {"results": [{"index": 0, "relevance_score": 0.5}]}) as server:
        configure(RAG_RERANK_BASE_URL=server.url + path)
        assert get_reranker().score("长" * 3000, ["a"]) == [0.5]
    seen = server.seen[0]
    assert (seen.path, seen.body["model"], len(seen.body["query"]) < 300) == (
        "/compatible-api/v1/reranks",
        "qwen3-rerank",
        True,
    )


@pytest.mark.parametrize(
    ("complaint", "is_content"),
    [
        ("The reasoning content in the thinking mode must be passed back", lambda one: one.get("reasoning_content")),
        ("The `reasoning_content` in the thinking mode must be passed back", lambda one: False),
        (
            "Function call is missing a thought_signature in functionCall parts. This is required for tools to work",
            lambda one: "skip_thought_signature_validator" in str(one),
        ),
    ],
    ids=["a space", "nothing but text", "unsigned"],
)
def test_calls_of_another_model_are_made_acceptable(model, complaint, is_content):
    model.script(calculate("1+1"))
    model.otherwise = lambda body: (
        "2" if all(is_content(one) for one in body["messages"] if one.get("tool_calls")) else refuse(400, complaint)
    )
    response = run()
    assert (response.answer, "does not take tools" in notices(response)) == ("2", False)
    assert ("tools" in model.requests[-1]) == ("`" not in complaint)


def test_a_streamed_refusal_is_shown_in_the_models_words(model):
    model.script(chunks({"refusal": "I cannot "}, {"refusal": "help."}))
    assert ("refused: I cannot help." in run().error, len(model.requests)) == (True, 1)


@pytest.fixture
def ollama(model, configure):
    chat, loaded = model.respond, []

    def respond(seen):
        name = seen.body and seen.body.get("model")
        about = {"capabilities": ["embedding" if name == "first" else "completion"]}
        about["model_info"] = {"qwen.context_length": 200_000}
        if seen.path == "/api/generate":
            loaded.append({"name": f"{name}:latest", "context_length": model.context})
        own = {
            "/v1/models": {"data": [{"id": "first"}, {"id": "second"}]},
            "/api/show": about | ({"remote_host": "https://ollama.com"} if name == "far" else {}),
            "/api/ps": {"models": loaded},
            "/api/generate": {"done": True},
        }
        return own.get(seen.path) or chat(seen)

    model.respond, model.otherwise = respond, "ok"
    configure(LLM_PROVIDER="ollama", LLM_MODEL=None)
    return model


@pytest.mark.parametrize(("name", "context", "is_cut"), [(None, 32_768, False), ("far", 0, False), (None, 2048, True)])
def test_ollama_is_asked_which_model_can_chat_and_how_much_it_reads(ollama, name, context, is_cut):
    ollama.context = context
    ollama.script(calculate("9^4000"), calculate("8^4000"), calculate("7^4000"))
    response = run(model=name)
    assert ollama.seen[-1].body["model"] == (name or "second")
    assert ("OLLAMA_CONTEXT_LENGTH" in notices(response), "left out" in str(ollama.seen[-1].body)) == (is_cut, is_cut)


def test_calls_at_the_same_time_all_learn_ollamas_context(ollama):
    async def at_once():
        return await asyncio.gather(*(get_llm_client().context_tokens(RunContext(), "second") for _ in range(3)))

    ollama.context = 32_768
    assert asyncio.run(at_once()) == [32_768] * 3


def test_an_ollama_that_does_not_tell_is_taken_to_be_small(model, configure):
    configure(LLM_PROVIDER="ollama")
    assert asyncio.run(get_llm_client().context_tokens(RunContext())) == 4096


class Greet(Tool):
    name, description = "greet", "Greet."

    def __init__(self, **schema):
        self.parameters = {"type": "object", **schema}

    async def run(self, arguments, ctx):
        return "Hello."


@pytest.mark.parametrize("pattern", [r"^\p{L}+$", r"^(?<first>[a-zé]+)$", r"^(?!\d)\w+$"])
def test_a_javascript_pattern_is_checked_here_and_kept_from_a_provider_that_refuses_it(model, pattern):
    tool = Greet(properties={"pattern": {"type": "string", "pattern": pattern}})
    with pytest.raises(ToolError, match="does not match"):
        tool.validate({"pattern": "1"})
    refusal = refuse(400, "Invalid schema for function 'greet': regex lookaround is not supported in tool parameters")
    model.script(refusal, act(call("greet", {"pattern": "zoé"})), "ok")
    assert run(tools=[tool], tool_names=None).tool_calls[0].result == "Hello."
    offered = model.requests[-1]["tools"][0]["function"]["parameters"]["properties"]
    assert offered == {"pattern": {"type": "string", "description": f"Must match: {pattern}"}}


def test_a_pattern_that_cannot_be_read_is_left_to_the_tool():
    tool = Greet(patternProperties={r"\p{L}": {}}, additionalProperties=False, properties={"a": {"pattern": "[^]"}})
    assert asyncio.run(tool.run(tool.validate({"a": "x", "b": 1}), None)) == "Hello."


def test_an_aborted_reply_is_asked_for_again(model):
    model.script(chunks({"content": "It is"}, finish="abort"), "It is 42.")
    assert run().answer == "It is 42."


def test_a_byte_order_mark_does_not_lose_the_first_event(model):
    model.script(Http("\ufeff" + chunks({"content": "4"}, {"content": "2"}).body, content_type="text/event-stream"))
    assert run().answer == "42"


def test_reasoning_tokens_that_are_counted_apart_are_paid_for(model, configure):
    configure(LLM_PRICE_INPUT=0, LLM_PRICE_OUTPUT=1000)
    model.script(chunks({"content": "42"}, usage={"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1110}))
    assert run().cost == pytest.approx(1.01)


def test_deepseek_does_not_think_when_a_temperature_must_count(model, configure):
    configure(LLM_PROVIDER="deepseek")
    model.otherwise = "42"
    run()
    run(temperature=0.8)
    assert [request.get("thinking") for request in model.requests] == [None, {"type": "disabled"}]


def test_openais_variables_do_not_reach_another_host(model, configure):
    names = ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")
    configure(**dict.fromkeys(names, "theirs-only"), OPENAI_CUSTOM_HEADERS="X-Team: theirs-only", LLM_API_KEY=None)
    model.script("42")
    assert (run().answer, [seen.path for seen in model.seen if "theirs-only" in str(seen.headers)]) == ("42", [])


def test_openai_waits_for_an_httpx_that_another_thread_is_still_loading(tmp_path):
    (tmp_path / "httpx.py").write_text("import time\ntime.sleep(0.5)\nclass AsyncClient: ...\n", encoding="utf-8")
    program = f"""
import sys, threading, openai, llm.backends.endpoint
sys.path.insert(0, {str(tmp_path)!r})
threading.Thread(target=__import__, args=["httpx"]).start()
while "httpx" not in sys.modules: pass
print(openai._httpx2.is_legacy_httpx_async_client(None))
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).strip() == "False"
