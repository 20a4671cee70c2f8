"""Everything that happens in a run is one of these events. The trace, the run file and replay all read them.

An event's `place` is its position in the run's tree, such as `step2/model1`. It does not depend on timing, so
parallel calls have the same places every time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
StopReason = Literal["answered", "step_limit", "repeating", "truncated", "error", "interrupted"]
Choice = Literal["yes", "no", "always"]  # always: yes, for the rest of this conversation
PRIVATE, PUBLIC = "private", "public"


@dataclass(frozen=True, kw_only=True)
class Event:
    place: str = ""
    at: float = 0.0  # seconds since the run began


Listener = Callable[[Event], None]


@dataclass(frozen=True, kw_only=True)
class RunStart(Event):
    run_id: str
    agent: str
    task: str
    options: Json
    started_at: str
    today: str = ""  # the user's date, as the agent was told it
    parent: str | None = None  # the run that this one was forked from, or whose turn it reads for memories
    expected: str | None = None  # the right answer, in a comparison or an evaluation
    isolated: bool = False  # it left the session alone, so the files that it wrote are gone
    prices: dict[str, float] | None = None  # for a million tokens: input, output and cached


@dataclass(frozen=True, kw_only=True)
class RunEnd(Event):
    answer: str
    stop_reason: StopReason
    error: str | None = None
    unknown_citations: list[int] = field(default_factory=list)  # they have been taken out of the answer


@dataclass(frozen=True, kw_only=True)
class PhaseStart(Event):
    name: str
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class PhaseEnd(Event):
    pass


@dataclass(frozen=True, kw_only=True)
class PromptUsed(Event):
    name: str
    text: str


# Three kinds of request cross the seam. Each ends in its own outcome, or in a Failure.


@dataclass(frozen=True, kw_only=True)
class ModelRequest(Event):
    """What an agent asks of the model, before any provider's quirks are applied."""

    role: str
    messages: Sequence[Json]
    tools: list[Json] = field(default_factory=list)
    schema: Json | None = None  # of the reply, unless that calls a tool
    may_call: bool = True  # if not, the tools are only shown, so that the request begins as the one before it did


@dataclass(frozen=True, kw_only=True)
class ModelReply(Event):
    """What the agent gets back, after any repairs."""

    message: Json
    model: str = ""
    provider: str = ""
    truncated: bool = False
    seconds: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ToolRequest(Event):
    name: str
    arguments: Json


@dataclass(frozen=True, kw_only=True)
class ToolResult(Event):
    result: str
    is_error: bool = False
    changed_tools: bool = False  # the tool's server now offers other tools
    source: str = PRIVATE  # or PUBLIC; or an MCP server, to which its text may go back; or empty, if it is neither


@dataclass(frozen=True, kw_only=True)
class Lookup(Event):
    """A read of something else that changes between runs, such as the tool list or a conversation."""

    name: str


@dataclass(frozen=True, kw_only=True)
class LookupResult(Event):
    items: list[Json]


@dataclass(frozen=True, kw_only=True)
class Failure(Event):
    error: str
    is_set_up: bool = False  # a setting is wrong, so other runs would fail in the same way


# What happens inside a model call.


@dataclass(frozen=True, kw_only=True)
class WireRequest(Event):
    """One attempt, exactly as it was sent."""

    messages: Sequence[Json]
    tools: list[Json]
    options: Json

    @property
    def body(self) -> Json:
        return {**self.options, "messages": list(self.messages), **({"tools": self.tools} if self.tools else {})}


@dataclass(frozen=True, kw_only=True)
class WireReply(Event):
    """One reply, as it arrived."""

    message: Json
    finish_reason: str | None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    estimated: bool = False  # the server gave no token counts


@dataclass(frozen=True, kw_only=True)
class Delta(Event):
    """A piece of streamed text. It is not recorded, because the reply holds it all."""

    text: str
    kind: Literal["text", "thinking"] = "text"


@dataclass(frozen=True, kw_only=True)
class Discard(Event):
    """The text streamed so far at this place is void."""


# What the learner is told.


@dataclass(frozen=True, kw_only=True)
class Notice(Event):
    """`text` is an English template, so that a recording can be read in any interface language."""

    text: str
    values: Json = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Repair(Notice):
    """Something went wrong below the agent, and was put right."""


@dataclass(frozen=True, kw_only=True)
class Waiting(Repair):
    """A server has asked for a pause. `values` has its `seconds`."""


@dataclass(frozen=True, kw_only=True)
class Blocked(Event):
    """A guard, such as the sandbox, refused what a tool was asked to do."""

    tool: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Question:
    """Whether a call may be made. `reason` is an English template, filled in with `values`."""

    tool: str
    arguments: Json
    reason: str
    values: Json = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Approval(Question, Event):
    answer: Choice
    by: Literal["user", "earlier", "setting", "nobody"]  # earlier: the user has said always


@dataclass(frozen=True, kw_only=True)
class Seen(Event):
    """What the conversation, or the run around this one, had met before."""

    private: list[str]  # the sources of its private text
    open_text: str = ""  # the user's own words, and public results


@dataclass(frozen=True, kw_only=True)
class FilesChanged(Event):
    written: list[str]
    removed: list[str] = field(default_factory=list)
    before: dict[str, str | None] = field(default_factory=dict)  # as the run found them, in Latin-1; None: no file


@dataclass(frozen=True, kw_only=True)
class WorldEntered(Event):
    state: Json  # empty if it is very large


@dataclass(frozen=True, kw_only=True)
class WorldChanged(Event):
    changes: list[Json]  # each with its path, and the values before and after
    saved: dict[str, str]  # from which a fork takes the world up again


@dataclass(frozen=True, kw_only=True)
class Edited(Event):
    """A person changed part of this call. The request stays recorded as the agent made it, so the run replays."""

    part: Literal["system", "message", "arguments", "result", "reply"]
    value: str | Json  # for a message: its `index` in the request, and its new `text`


@dataclass(frozen=True, kw_only=True)
class Retrieved(Event):
    """Passages that the answer may cite. With no `query`, they were found in earlier turns of the conversation."""

    query: str = ""
    items: list[Json]


@dataclass(frozen=True, kw_only=True)
class Recalled(Event):
    items: list[Json]


@dataclass(frozen=True, kw_only=True)
class MemoryDecision(Event):
    outcome: Literal["saved", "replaced", "merged", "passed", "rejected", "nothing", "failed"]
    text: str = ""
    evidence: str = ""
    previous: str = ""  # what was replaced
    beside: str = ""  # what it may contradict, but did not replace
    reason: str = ""  # in English, to be translated where it is shown


@dataclass(frozen=True, kw_only=True)
class PlanMade(Event):
    steps: list[str]


@dataclass(frozen=True, kw_only=True)
class Rewritten(Event):
    question: str


@dataclass(frozen=True, kw_only=True)
class HandedOff(Event):
    giver: str
    taker: str


@dataclass(frozen=True, kw_only=True)
class Reviewed(Event):
    approved: bool
    critique: str


@dataclass(frozen=True, kw_only=True)
class Revised(Event):
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Tallied(Event):
    votes: list[Json]  # each answer, with the numbers of the samples that gave it; the winner first
    taken: int
    allowed: int
    is_final: bool = True  # otherwise it is the count so far


@dataclass(frozen=True, kw_only=True)
class Checked(Event):
    """Feedback on an answer from tests, a command or a function."""

    passed: bool
    text: str
    score: float  # from 0 to 1


@dataclass(frozen=True, kw_only=True)
class Branched(Event):
    thoughts: list[Json]  # the new ones, each with its text and its verdict


@dataclass(frozen=True, kw_only=True)
class Searched(Event):
    tree: Json  # a thought: its text, its verdict and its children
    solution: list[str]  # the texts on the way to it


@dataclass(frozen=True, kw_only=True)
class Summarised(Event):
    text: str
    count: int  # of the messages that have just been taken into it
