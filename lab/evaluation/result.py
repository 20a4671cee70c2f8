"""One run of one task, as a table needs it."""

from dataclasses import asdict, astuple, dataclass, field, replace

from agent.answers.verdicts import Verdict
from agent.core.response import AgentResponse, Usage
from lab.evaluation.rows import Row
from lab.scoring.helper import Spent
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
    calls: list[Json] = field(default_factory=list)  # each with its name, its arguments and is_error
    checks: dict[str, bool] = field(default_factory=dict)  # whether each kind of check passed
    turns: list["Result"] = field(default_factory=list)  # of a task that has turns
    asked: str = ""  # the user's message, in such a turn
    changes: list[Json] = field(default_factory=list)  # to the state: each with its path, before and after
    user: Spent = field(default_factory=Spent)  # by the model that played the user. It is not in `tokens` or `cost`
    judge: Spent = field(default_factory=Spent)  # likewise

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
            calls=[
                {"name": use.name, "arguments": use.arguments, "is_error": use.is_error} for use in response.tool_calls
            ],
        )

    @classmethod
    def of_turns(cls, turns: list["Result"]) -> "Result":
        """It ends as its first failed turn does, or else as its last turn. The costs and the calls are those of all."""
        ending = next((turn for turn in turns if turn.failed), turns[-1])
        return replace(
            ending,
            tokens=sum(turn.tokens for turn in turns),
            seconds=round(sum(turn.seconds for turn in turns), 3),
            requests=sum(turn.requests for turn in turns),
            tool_calls=sum(turn.tool_calls for turn in turns),
            tools=list(dict.fromkeys(name for turn in turns for name in turn.tools)),
            usage=Usage(*map(sum, zip(*(astuple(turn.usage) for turn in turns), strict=True))),
            cost=None if ending.cost is None else round(sum(turn.cost or 0 for turn in turns), 10),
            calls=[call for turn in turns for call in turn.calls],
            turns=turns,
            asked="",
        )

    def graded(self, verdict: Verdict, scorer: str, checks: dict[str, bool] | None = None) -> "Result":
        """An empty `scorer` means that nothing was expected."""
        correct, unscored = bool(verdict.correct), verdict.correct is None
        said = replace(self, extracted=verdict.extracted, reason=verdict.reason, scorer=scorer, checks=checks or {})
        return replace(said, correct=correct, unscored=unscored)

    def to_json(self) -> Json:
        fields = asdict(self) | {"turns": [turn.to_json() for turn in self.turns] or None}
        return {name: value for name, value in fields.items() if value is not None}
