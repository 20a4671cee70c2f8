"""A model that helps with an experiment and is not measured by it: a judge, or the player of a user."""

from dataclasses import dataclass, field

from agent.core.response import Tally
from llm.llm_client import LLMClient
from runtime.context import RunContext


@dataclass(frozen=True)
class Spent:
    tokens: int = 0
    cost: float | None = None


@dataclass
class Helper:
    llm: LLMClient
    model: str | None
    _tally: Tally = field(default_factory=Tally, init=False)

    def context(self) -> RunContext:
        return RunContext(listeners=(self._tally,))

    @property
    def spent(self) -> Spent:
        """By this object. `replace` gives one that counts from nothing."""
        usage = self._tally.response.usage
        return Spent(usage.total, usage.cost(self.llm.prices) if usage.total else None)
