import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm import tokens
from llm.messages import assistant, system, tool_result, user
from llm.repairs.context_window import shrink
from runtime.errors import PlaygroundError
from runtime.settings import get_settings
from tests.support.loopback import Http, Loopback
from tests.support.model import call, protocol_error


def test_without_the_vocabulary_chinese_is_not_undercounted(services):
    assert tokens.TokenCounter(get_settings()).text("臺灣的颱風季節") >= 14
    assert services.seen == []


def test_a_fetched_vocabulary_is_used_from_disk(configure, monkeypatch):
    import base64

    from tiktoken import load, registry

    data = b"".join(b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256))
    monkeypatch.setattr(tokens, "VOCABULARY_SHA256", hashlib.sha256(data).hexdigest())
    monkeypatch.setattr(load, "check_hash", lambda *_: True)
    monkeypatch.setattr(load, "read_file", lambda url: pytest.fail("tiktoken tried to download"))
    monkeypatch.setattr(registry, "ENCODINGS", {})
    with Loopback(lambda seen: Http(data)) as server:
        configure(TIKTOKEN_VOCABULARY_URL=server.url)
        tokens.fetch_vocabulary(get_settings())
    assert tokens.TokenCounter(get_settings()).text("one token a byte") == 16


def test_a_wrong_vocabulary_is_not_kept(configure):
    with Loopback(lambda seen: Http("<html>")) as server, pytest.raises(PlaygroundError, match="estimated"):
        configure(TIKTOKEN_VOCABULARY_URL=server.url)
        tokens.fetch_vocabulary(get_settings())
    assert not tokens.vocabulary_path(get_settings()).exists()


@given(st.lists(st.lists(st.integers(1, 3000), max_size=3), min_size=1, max_size=5), st.integers(0, 5000))
def test_shrinking_keeps_the_question_and_every_result_with_its_call(exchanges, budget):
    messages = [system("rules")]
    for number, sizes in enumerate(exchanges):
        messages.append(question := user(f"question {number}"))
        for size in sizes:
            made = call("tool", {})
            messages += [{**assistant(""), "tool_calls": [made]}, tool_result(made["id"], "x" * size)]
        messages.append(assistant("answer"))
    smaller = shrink(messages[:-1], budget, tokens.TokenCounter(get_settings()).messages)
    assert smaller[0] == system("rules")
    assert question in smaller
    assert protocol_error(smaller) is None
