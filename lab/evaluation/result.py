"""One run of one task, as a table needs it."""

from dataclasses import asdict, dataclass, field, replace

from agent.answers.kinds import Verdict
from agent.core.response import AgentResponse, Usage
from lab.evaluation.rows import Row
from runtime.events import Json


@dataclass(frozen=True)
class Result:
    agent: str
    task: str
    correct: bool
    failed: bool  # it gave no whole answer; that counts as wrong
    answer: str  # or the error
    tokens: int
    seconds: float
    run_id: str
    row: str = ""
    model: str = ""
    sample: int = 1  # which of the repeats
    unscored: bool = False  # no answer could be found in the reply
    extracted: str = ""
    reason: str = ""
    scorer: str = ""
    stop_reason: str = ""
    requests: int = 0
    tool_calls: int = 0
    tools: list[str] = field(default_factory=list)  # those that were called with success
    sources: list[str] = field(default_factory=list)  # the documents that are cited
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None

    @classmethod
    def of(cls, response: AgentResponse, row: Row, task: str = "", sample: int = 1) -> "Result":
        """It is not graded yet."""
        return cls(
            agent=row.agent,
            task=task,
            correct=False,
            failed=not response.ok,
            answer=response.error or response.answer,
            tokens=response.usage.total,
            seconds=response.seconds,
            run_id=response.run_id,
            row=row.name,
            model=row.model,
            sample=sample,
            stop_reason=response.stop_reason,
            requests=response.requests,
            tool_calls=len(response.tool_calls),
            tools=list(dict.fromkeys(use.name for use in response.tool_calls if not use.is_error)),
            sources=list(dict.fromkeys(cited["source"] for cited in response.citations)),
            usage=response.usage,
            cost=response.cost,
        )

    def graded(self, verdict: Verdict, scorer: str) -> "Result":
        """An empty `scorer` means that nothing was expected."""
        correct, unscored = bool(verdict.correct), verdict.correct is None
        return replace(
            self, correct=correct, unscored=unscored, extracted=verdict.extracted, reason=verdict.reason, scorer=scorer
        )

    def to_json(self) -> Json:
        return {name: value for name, value in asdict(self).items() if value is not None}
