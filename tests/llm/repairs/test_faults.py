"""What real providers and models get wrong, and what the agent sees instead."""

import itertools
import json
import socket
import time

import pytest

from agent.direct_agent import DirectAgent
from runtime.events import Delta, Discard, Repair
from tests.support.loopback import Http
from tests.support.model import act, calculate, call, chunks, refuse, say
from tests.support.runs import notices, of_type, run

SUM = '{"expression": "1+1"}'


def streamed_text(response):
    text = ""
    for event in of_type(response, Delta | Discard):
        text = "" if isinstance(event, Discard) else text + event.text * (event.kind == "text")
    return text


def piece(name=None, arguments=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


@pytest.mark.parametrize(
    "arguments",
    ['{"expression": "1+1"', f"```json\n{SUM}\n```", json.dumps(SUM), "{'expression': '1+1',}", f"Sure: {SUM}."],
)
def test_broken_arguments_are_repaired(model, arguments):
    model.script(act(call("calculator", arguments)), "2")
    response = run()
    assert response.tool_calls[0].result == "2"
    assert "were repaired" in notices(response)


@pytest.mark.parametrize("arguments", ["one plus one", "[" * 5000, '{"expression": "\\ud800"' + ', "a": [' * 99])
def test_hopeless_arguments_are_asked_for_again(model, arguments):
    model.script(act(call("calculator", arguments)), calculate("1+1"), "2")
    assert [use.result for use in run().tool_calls] == ["2"]


TWO = '{"expression": "2+2"}'


@pytest.mark.parametrize(
    "deltas",
    [
        [piece("calculator", SUM, id="a"), piece("calculator", TWO[:5], id="b"), piece(None, TWO[5:])],
        [piece("calculator", SUM, id="a", index=0), piece("calculator", TWO, id="b", index=0)],
        [piece("calculator", SUM, id="", index=0), piece("calculator", TWO, id="", index=0)],
        [piece("calculator", SUM, id="a", index=0), piece("calculator", TWO, id="a", index=1)],
        [piece("calculator", json.loads(SUM)), piece("calculator", json.loads(TWO))],
        [
            piece("calculator", SUM[:5], id="a", index=0),
            piece("calculator", TWO[:5], id="b", index=1),
            piece("calculator", SUM[5:], id="a", index=0),
            piece(None, TWO[5:], index=1),
        ],
    ],
    ids=["no index", "index always 0", "no ids", "same id", "objects", "interleaved"],
)
def test_two_calls_stay_two_however_they_stream(model, deltas):
    model.script(chunks(*deltas), "done")
    assert [use.result for use in run().tool_calls] == ["2", "4"]


def test_unknown_fields_and_reasoning_are_sent_back(model):
    signature = {"extra_content": {"google": {"thought_signature": "abc"}}}
    thinking = [{"reasoning_content": "Let me "}, {"reasoning_content": "add."}]
    model.script(chunks(*thinking, piece("calculator", SUM, id="a"), {"tool_calls": [signature]}), "2")
    run()
    resent = model.requests[1]["messages"][2]
    assert resent["reasoning_content"] == "Let me add."
    assert resent["tool_calls"][0]["extra_content"] == signature["extra_content"]


@pytest.mark.parametrize(
    "text",
    [
        f'<tool_call>{{"name": "calculator", "arguments": {SUM}}}</tool_call>',
        f'I will add.\n<tool_call>{{"name": "calculator", "arguments": {SUM}}}',
        f'```json\n{{"name": "calculator", "parameters": {SUM}}}\n```',
    ],
)
def test_a_call_written_as_text_is_run(model, text):
    model.script(text, "2")
    assert run().tool_calls[0].result == "2"


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada", "arguments": 3}',
        "Models write <think> and </think>.",
        "[1, 2]",
        "It ends at </think> always.",
        'Like so:\n```\n<tool_call>{"name": "calculator"}</tool_call>\n```',
    ],
)
def test_an_answer_that_only_looks_like_protocol_is_kept(model, text):
    model.script(text)
    assert run().answer == text


@pytest.mark.parametrize("text", ["<think>Hmm, 3?</think>\nIt is 2.", "Hmm, maybe it is 3?</think>It is 2."])
def test_thinking_is_kept_out_of_the_answer(model, text):
    model.script(text)
    response = run()
    assert response.answer == streamed_text(response) == "It is 2."


@pytest.mark.parametrize(
    "fault",
    [
        refuse(500, "oops"),
        refuse(429, "slow down"),
        Http([{"error": {"message": "overloaded"}}], 503),
        Http("\n\n"),
        Http('data: {"error": {"message": "busy"}}\n\n', content_type="text/event-stream"),
        Http('data: {"choices": [7]}\n\n', content_type="text/event-stream"),
        say("It is thr", finish=None),
        say("It is thr", finish="insufficient_system_resource"),
        say("It is thr", finish="length"),
        say(" "),
    ],
)
def test_a_passing_fault_costs_one_repair(model, fault):
    model.script(fault, "It is 2.")
    response = run()
    assert response.answer == streamed_text(response) == "It is 2."
    assert (response.model_calls, len(of_type(response, Repair))) == (1, 1)


def test_retry_after_is_honoured(model):
    model.script(refuse(429, "wait", **{"Retry-After": "0.3"}), "ok")
    assert "0.3 s" in notices(run())


def test_a_reply_that_is_not_streamed_is_read(model):
    model.script(Http({"choices": [{"message": {"role": "assistant", "content": "whole"}}]}))
    response = run()
    assert response.answer == "whole"
    assert response.usage.input_tokens > 0


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        (refuse(401, "Bad key sk-test-0123456789"), "LLM_API_KEY", 1),
        (refuse(402, "Insufficient Balance"), "no credit", 1),
        (refuse(404, "model 'scripted' not found"), "LLM_MODEL", 1),
        (refuse(400, "Something odd"), "Something odd", 1),
        (refuse(400, "maximum context length exceeded"), "context window", 1),
        (refuse(429, "later", **{"Retry-After": "99999"}), "429", 1),
        (refuse(500, "down"), "500", 5),
        (Http("<html>Sign in</html>", content_type="text/html"), "HTML page", 1),
        (say(""), "empty", 3),
        (say("x", finish="content_filter"), "content filter", 1),
    ],
)
def test_a_lasting_fault_is_an_error_that_names_it(model, fault, message, requests):
    model.otherwise = fault
    response = run()
    assert (response.stop_reason, response.answer, len(model.requests)) == ("error", "", requests)
    assert message in response.error
    assert "sk-test" not in response.error


def test_a_reply_that_stays_too_long_is_truncated_and_its_calls_are_not_run(model):
    model.otherwise = chunks({"content": "Half"}, piece("calculator", '{"expression": "12', id="a"), finish="length")
    response = run()
    assert (response.stop_reason, response.answer, response.tool_calls) == ("truncated", "Half", [])


def test_keep_alives_do_not_defeat_the_deadline(model, configure):
    configure(LLM_TIMEOUT=0.3)
    forever = (time.sleep(0.02) or ": keep-alive\n\n" for _ in itertools.count())
    model.script(Http(forever, content_type="text/event-stream"))
    assert "LLM_TIMEOUT" in run().error


def test_a_missing_v1_is_pointed_out(model, configure):
    configure(LLM_BASE_URL=model.url)
    assert "/v1 missing" in run().error


def test_a_server_that_is_down_is_named(configure):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        configure(LLM_BASE_URL=f"http://127.0.0.1:{unused.getsockname()[1]}/v1", LLM_MODEL="m")
        assert "Cannot connect" in run().error


def test_loopback_skips_the_proxy_and_gets_no_openai_headers(model, services, configure):
    configure(HTTP_PROXY=services.url, ALL_PROXY=services.url, NO_PROXY=None, no_proxy=None, LLM_API_KEY=None)
    configure(OPENAI_API_KEY="sk-openai", OPENAI_ORG_ID="org-openai", OPENAI_CUSTOM_HEADERS="X-Key: for-openai")
    model.script("ok")
    assert run().answer == "ok"
    assert services.seen == []
    assert "openai" not in " ".join(model.seen[0].headers.values())


@pytest.mark.parametrize(
    ("complaint", "gone", "added"),
    [
        ("'max_tokens' is not supported. Use 'max_completion_tokens'.", "max_tokens", {"max_completion_tokens": 99}),
        ("Unsupported value: 'temperature' does not support 0.5", "temperature", {}),
        ("Unknown field stream_options", "stream_options", {}),
        ("Function tools with reasoning_effort are not supported", "", {"reasoning_effort": "none"}),
    ],
)
def test_a_refused_option_is_changed_once_and_for_all(model, configure, complaint, gone, added):
    configure(LLM_MAX_TOKENS=99, LLM_TEMPERATURE=0.5, LLM_EXTRA_BODY='{"top_p": 0.9}')
    model.script(refuse(400, complaint), calculate("1+1"), "2")
    assert run().answer == "2"
    assert gone not in model.requests[2]
    assert model.requests[2].items() >= (added | {"top_p": 0.9}).items()


def test_reasoning_is_added_or_removed_as_the_server_asks(model):
    model.script(calculate("1+1"), refuse(400, "The reasoning_content must be passed back"), "2")
    run()
    assert model.requests[2]["messages"][2]["reasoning_content"] == " "
    thinks = chunks({"reasoning_content": "hm"}, piece("calculator", SUM, id="a"))
    model.script(thinks, refuse(400, "property 'reasoning_content' is unsupported"), "2")
    run(model="another")
    assert "reasoning_content" not in model.requests[-1]["messages"][2]


def test_a_refusal_of_repeated_calls_is_got_around(model):
    model.script(calculate("1+1"), refuse(400, "Repetitive tool calls detected in the history"), "Answer: 2")
    assert run().answer == "2"
    assert "tool" not in [message["role"] for message in model.requests[-1]["messages"]]


def test_an_overflow_is_answered_with_a_shorter_request(model):
    model.script(calculate("9^4000"), refuse(400, "This model's maximum context length is 8 tokens"), "big")
    assert run().answer == "big"
    assert "characters left out" in model.text(2)


def test_a_prompt_cut_by_the_server_is_noticed(model):
    model.script(say("ok", usage={"prompt_tokens": 2048}), say("ok", usage={"prompt_tokens": 6100}))
    assert "cut the prompt" in notices(run("word " * 6000, DirectAgent))
    assert notices(run("word " * 6000, DirectAgent)) == ""


def test_without_a_model_name_the_servers_first_chat_model_is_used(model, configure):
    configure(LLM_MODEL=None)
    model.script(say("ok", usage={"prompt_tokens": 900, "prompt_cache_hit_tokens": 800}))
    assert run().usage.cached_tokens == 800
    assert model.requests[0]["model"] == "listed-model"


@pytest.mark.parametrize(
    ("expression", "answer", "asked_again"),
    [
        ("9815372 + 24", "There are 9,813,396.", True),
        ("9815372 + 24", "There are 98,153,96 or 981,539.", True),
        ("9815372 + 24", "There are 9,815,396.", False),
        ("9815372 + 24", "About 9,815,000.", False),
        ("9815372 + 24", "9815396, so one more is 9815397.", False),
        ("1604814 * 1.05^3", "$1,857,773", False),
    ],
)
def test_a_miscopied_result_is_pointed_out_once(model, expression, answer, asked_again):
    model.script(calculate(expression), answer, answer)
    response = run()
    assert (response.answer, len(model.requests)) == (answer, 2 + asked_again)
    assert ("The result was 9815396" in model.text(-1)) == asked_again


@pytest.mark.parametrize(
    ("provider", "field", "value"),
    [
        ("custom", "chat_template_kwargs", {"enable_thinking": False}),
        ("deepseek", "thinking", {"type": "disabled"}),
        ("ollama", "reasoning_effort", "none"),
        ("dashscope", "enable_thinking", False),
    ],
)
def test_thinking_is_switched_in_each_providers_own_way_and_only_when_asked(model, configure, provider, field, value):
    model.otherwise = "ok"
    for setting in (None, "off"):
        configure(LLM_PROVIDER=provider, LLM_THINKING=setting)
        run()
    assert [request.get(field) for request in model.requests] == [None, value]
