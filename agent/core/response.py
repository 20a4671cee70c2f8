"""What every agent returns, and the listener that adds it up from the run's events."""

from dataclasses import asdict, dataclass, field
from pkgutil import resolve_name

from llm.calling.spending import cost_of
from llm.llm_response import LLMResponse
from runtime.events import (
    Blocked,
    Edited,
    Event,
    FilesChanged,
    Json,
    ModelReply,
    ModelRequest,
    Retrieved,
    RunEnd,
    RunStart,
    StopReason,
    ToolRequest,
    ToolResult,
    WireReply,
    WireRequest,
)
from runtime.record.run_store import RunStore
from runtime.text import citations

_WHOLE = ("answered", "step_limit", "repeating")


@dataclass(frozen=True)
class Answer:
    """How a paradigm, or one part of it, ended."""

    text: str
    stop_reason: StopReason = "answered"

    @property
    def is_whole(self) -> bool:
        return self.stop_reason in _WHOLE

    @classmethod
    def of(cls, reply: LLMResponse, stop_reason: StopReason = "answered") -> "Answer":
        return cls(reply.text, "truncated" if reply.truncated else stop_reason)


@dataclass
class ToolUse:
    name: str
    arguments: Json
    result: str
    is_error: bool


@dataclass
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # a part of input_tokens

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def cost(self, prices: dict[str, float] | None) -> float | None:
        return cost_of(prices, self.input_tokens, self.output_tokens, self.cached_tokens)


@dataclass
class AgentResponse:
    run_id: str = ""
    agent: str = ""
    answer: str = ""
    stop_reason: StopReason = "interrupted"
    model_calls: int = 0
    tool_calls: list[ToolUse] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    citations: list[Json] = field(default_factory=list)
    unknown_citations: list[int] = field(default_factory=list)
    error: str | None = None
    parent: str | None = None
    files: list[str] = field(default_factory=list)  # in the workspace: made or changed by this run
    blocked: list[Json] = field(default_factory=list)  # what a guard refused
    requests: int = 0  # sent to the model: each retry and each repair of a model call is one more
    cost: float | None = None  # in money, when the prices are set

    def __post_init__(self) -> None:
        self._run_store: RunStore | None = None  # where its trace is; not a field, so not in the JSON

    @property
    def ok(self) -> bool:
        """There is a whole answer, even if a limit forced it."""
        return self.stop_reason in _WHOLE

    def to_json(self) -> Json:
        return {name: value for name, value in asdict(self).items() if name != "cost" or value is not None}

    def _repr_html_(self) -> str:
        """A notebook calls this to show the response. The lab draws it, and is imported only then."""
        return str(resolve_name("lab.report.notebook:response_html")(self))


class Tally:
    """Because this reads only events, a live run, a replay and a stored file all give the same figures."""

    def __init__(self) -> None:
        self.response = AgentResponse()
        self.task = ""
        self.offered: set[str] = set()  # the names of tools
        self.tokens_estimated = False
        self.retrievals: list[Retrieved] = []
        self._prices: dict[str, float] | None = None
        self._tool_uses: dict[str, ToolUse] = {}
        self._model_calls: list[tuple[float, float]] = []  # when each began and ended

    @property
    def model_seconds(self) -> float:
        """How long the run waited for a model. Calls that were made at the same time count once."""
        total = counted_until = 0.0
        for began, ended in sorted(self._model_calls):
            total += max(0, ended - max(began, counted_until))
            counted_until = max(counted_until, ended)
        return total

    def __call__(self, event: Event) -> None:
        response = self.response
        response.seconds = round(event.at, 3)
        match event:
            case RunStart():
                response.run_id, response.agent, response.parent = event.run_id, event.agent, event.parent
                self.task, self._prices, response.cost = event.task, event.prices, response.usage.cost(event.prices)
            case ModelRequest():
                response.model_calls += 1
                self.offered.update(tool["function"]["name"] for tool in event.tools)
            case ModelReply():
                self._model_calls.append((event.at - event.seconds, event.at))
            case WireRequest():
                response.requests += 1
            case WireReply():
                response.usage.input_tokens += event.input_tokens
                response.usage.output_tokens += event.output_tokens
                response.usage.cached_tokens += event.cached_tokens
                response.cost = response.usage.cost(self._prices)
                self.tokens_estimated |= event.estimated
            case ToolRequest():
                self._tool_uses[event.place] = use = ToolUse(event.name, event.arguments, "(did not finish)", True)
                response.tool_calls.append(use)
            case Edited(part="arguments", value=dict(arguments)) if event.place in self._tool_uses:
                self._tool_uses[event.place].arguments = arguments
            case ToolResult() if event.place in self._tool_uses:
                use = self._tool_uses[event.place]
                use.result, use.is_error = event.result, event.is_error
            case FilesChanged():
                kept = [path for path in response.files if path not in event.removed]
                response.files = list(dict.fromkeys(kept + event.written))
            case Blocked():
                response.blocked.append({"tool": event.tool, "reason": event.reason})
            case Retrieved():
                self.retrievals.append(event)
            case RunEnd():
                response.citations, unknown = citations.check(event.answer, self.retrievals)
                response.unknown_citations = event.unknown_citations or unknown
                response.answer, response.stop_reason, response.error = event.answer, event.stop_reason, event.error
