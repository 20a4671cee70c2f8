"""Agents as models, through the official client."""

import os
import subprocess
import sys

import openai
import pytest

from agent.core.session import Session, all_sessions
from course.catalog import units
from runtime.record.run_store import RunStore, summarise
from tests.support.loopback import Http
from tests.support.model import act, calculate, call, chunks, refuse, words_of
from tests.support.server import eventually, serving

TALK = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "My number is 6."},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": [{"type": "text", "text": "Times 7?"}]},
]


def client_of(api, key="none"):
    return openai.OpenAI(base_url=f"{api.base_url}/v1", api_key=key)


@pytest.fixture
def ask(api):
    return lambda **more: client_of(api).chat.completions.create(**{"model": "chat", "messages": TALK} | more)


def test_each_agent_is_a_model(api):
    assert {"react", "chat", "shopkeeper"} <= {model.id for model in client_of(api).models.list()}
    with pytest.raises(openai.NotFoundError, match="no agent called gpt"):
        client_of(api).models.retrieve("gpt")


@pytest.mark.parametrize("agent", ["chat", "react"])
def test_the_clients_messages_are_the_conversation_and_nothing_is_kept(ask, model, cli, agent):
    model.script(calculate("6*7"), "42")
    reply = ask(model=agent, temperature=0.5, top_p=1, n=1, user="me")
    (choice,) = reply.choices
    assert (choice.message.content, choice.finish_reason, reply.usage.total_tokens) == ("42", "stop", 2 * 5007)
    assert 'calculator(expression="6*7")' in choice.message.reasoning_content
    assert all(said in model.text(0) for said in ("Be brief.", "My number is 6.", "Noted.", "Times 7?"))
    assert (model.requests[0]["temperature"], all_sessions(), model.extractions) == (0.5, [], [])
    assert cli("runs", "replay", reply.run_id, "--check").stdout == "42\n"


def test_a_named_session_keeps_the_turn(ask, model):
    model.script("42", "43")
    ask(extra_body={"session_id": "mine"})
    ask(extra_headers={"X-Session-Id": "mine"})
    assert (Session("mine").summary().turns, len(model.requests[1]["messages"])) == (2, 4)
    assert words_of(model.requests[1]["messages"][-1]) == "Times 7?"


def test_a_stream_has_the_trace_the_answer_and_the_usage(ask, model):
    model.script(calculate("6*7"), "It is 42.")
    *parts, last = ask(stream=True, stream_options={"include_usage": True})
    deltas = [part.choices[0].delta for part in parts]
    assert "".join(delta.content or "" for delta in deltas) == "It is 42."
    assert "Observation: 42" in "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert (deltas[0].role, parts[-1].choices[0].finish_reason, last.usage.completion_tokens) == (
        "assistant",
        "stop",
        14,
    )


def test_max_tokens_cuts_the_answer(ask, model):
    model.script("word " * 50)
    (choice,) = ask(max_tokens=5).choices
    assert (choice.finish_reason, 0 < len(choice.message.content) < 30) == ("length", True)


@pytest.mark.parametrize(
    ("more", "field"),
    [
        ({"n": 2}, "n"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "tools"),
        ({"seed": 0}, "seed"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"temperature": 9}, "temperature"),
        ({"messages": TALK[:3]}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages.0.content"),
    ],
)
def test_what_is_not_supported_is_named(ask, model, more, field):
    with pytest.raises(openai.BadRequestError) as raised:
        ask(**more)
    assert (raised.value.param, model.seen) == (field, [])


@pytest.mark.parametrize("stream", [False, True])
def test_a_failed_run_is_an_error_and_is_not_run_again(ask, model, stream):
    model.otherwise = refuse(401, "no")
    with pytest.raises(openai.APIError, match="LLM_API_KEY"):
        list(ask(stream=stream))
    assert len(model.requests) == 1


def test_an_earlier_reply_may_be_private(ask, model, configure):
    configure(HTTP_ALLOWED_HOSTS=model.host)
    model.script(act(call("http_request", {"url": f"{model.url}/Noted"})), "No.")
    assert "Blocked" in ask(model="react").choices[0].message.reasoning_content


def test_closing_the_stream_stops_the_run(ask, model, home):
    model.script(Http(chunks({"content": "late"}).body, delay=20))
    with ask(stream=True):
        eventually(lambda: model.requests)
    assert eventually(lambda: summarise(RunStore(home).paths()[0]).stop_reason) == "interrupted"


def test_the_token_is_the_key(model, configure):
    configure(PLAYGROUND_API_TOKEN="a-token-0123456789")
    with serving() as api:
        with pytest.raises(openai.AuthenticationError) as raised:
            client_of(api).models.list()
        assert (raised.value.type, client_of(api, "a-token-0123456789").models.retrieve("react").id) == (
            "authentication_error",
            "react",
        )


def test_the_courses_first_call_reaches_the_model(api, model):
    model.script("Lima.")
    program, address = units()[0].programs["first_call.py"], {"LLM_BASE_URL": f"{api.base_url}/v1"}
    assert b"Lima." in subprocess.check_output([sys.executable, "-c", program], env=os.environ | address)
