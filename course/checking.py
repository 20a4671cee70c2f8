"""What the checks of every exercise are written with."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

from llm.messages import Message, text_of
from llm.prompting.first_choice import OPENING
from runtime.events import WireReply
from runtime.record.run_file import read_run
from runtime.text.strings import head_and_tail

_RECORDINGS = Path(__file__).parent / "lessons"


class Differs(BaseException):
    """Its arguments are what was looked at, what it was, and what it should be."""


class NoReplyLeft(BaseException):
    """It is no Exception, so that a learner's `except Exception` cannot hide an endless loop."""


class Model:
    """Gives `replies` in turn, and keeps a copy of each request."""

    def __init__(self, *replies: str) -> None:
        self._replies = list(replies)
        self.requests: list[list[Message]] = []

    def __call__(self, messages: list[Message]) -> str:
        is_well_formed = isinstance(messages, list) and messages and all(map(_is_a_message, messages))
        expect_that("messages", messages, bool(is_well_formed), '[{"role": "user", "content": "..."}, ...]')
        self.requests.append(deepcopy(messages))
        if not self._replies:
            raise NoReplyLeft
        return self._replies.pop(0)

    def text(self, index: int) -> str:
        """All that one request says."""
        expect_that(
            "len(requests)", len(self.requests), -len(self.requests) <= index < len(self.requests), f"> {max(index, 0)}"
        )
        return "\n".join(map(text_of, self.requests[index]))


def _is_a_message(value: Any) -> bool:
    roles = ("system", "user", "assistant")
    return isinstance(value, dict) and value.get("role") in roles and isinstance(value.get("content"), str)


def recorded(lesson: str) -> list[str]:
    """What the real model wrote in a lesson's run, exactly as it arrived. Its bare choices of a tool are left out."""
    events = read_run(_RECORDINGS / f"{lesson}.jsonl").events
    replies = [text_of(event.message) for event in events if isinstance(event, WireReply)]
    return [reply for reply in replies if not reply.lstrip().startswith(OPENING)]


def printed_by(code: Any) -> str:
    """To standard output, so far in this check."""
    return str(code._sandbox.do("printed"))


def expect_that(what: str, got: object, holds: object, wanted: str) -> None:
    """`what` and `wanted` are written as code, so that they need no translation."""
    if not holds:
        raise Differs(what, head_and_tail(repr(got), 400), wanted)


def expect(what: str, got: object, wanted: object) -> None:
    expect_that(what, got, got == wanted, head_and_tail(repr(wanted), 400))


def expect_in(what: str, got: object, parts: Iterable[str]) -> None:
    for part in parts:
        expect_that(what, got, isinstance(got, str) and part in got, repr(f"...{part}..."))
