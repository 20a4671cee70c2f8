from typing import Any

from course.checking import expect

_SAID = "I live in Ghent. If I lived in Tokyo, I would eat ramen every day. My cat is Momo."


def _home(value: str, quote: str) -> dict[str, str]:
    return {"attribute": "home", "value": value, "quote": quote}


def _judge(code: Any, value: str, quote: str, message: str, *, wanted: bool) -> None:
    proposal = _home(value, quote)
    expect(f"is_supported({proposal}, {message!r})", bool(code.is_supported(proposal, message)), wanted)


def accepts_a_fact(code: Any) -> None:
    _judge(code, "Ghent", "I live in Ghent", "I live in Ghent.", wanted=True)
    _judge(code, "成都", "我住在成都", "你好，我住在成都。", wanted=True)


def needs_a_real_quote(code: Any) -> None:
    _judge(code, "Paris", "I live in Paris", "I like Paris.", wanted=False)


def needs_the_value_in_the_quote(code: Any) -> None:
    _judge(code, "Belgium", "I live in Ghent", "I live in Ghent. Belgium is small.", wanted=False)
    _judge(code, "", "", "I live in Ghent.", wanted=False)


def reads_the_whole_sentence(code: Any) -> None:
    _judge(code, "Tokyo", "I lived in Tokyo", _SAID, wanted=False)
    _judge(code, "Paris", "live in Paris", "I do not live in Paris.", wanted=False)
    _judge(code, "东京", "我住在东京", "如果我住在东京，我会天天吃拉面。", wanted=False)


def reads_only_that_sentence(code: Any) -> None:
    _judge(code, "Ghent", "I live in Ghent.", _SAID, wanted=True)


def corrects(code: Any) -> None:
    memory = {"home": "Oslo", "cat": "Momo"}
    code.remember(memory, [_home("Ghent", "I live in Ghent"), _home("Tokyo", "I lived in Tokyo")], _SAID)
    expect("memory", memory, {"home": "Ghent", "cat": "Momo"})
