"""The tree that Tree of Thoughts searches, and the rules for a task that brings none of its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from agent.answers.statements import marked, plain
from agent.prompts import prompt
from llm.messages import Message, dialogue, system, user
from runtime.context import RunContext
from runtime.errors import ModelError
from runtime.events import Json
from runtime.i18n import t

Verdict = Literal["", "solved", "sure", "maybe", "impossible", "refused"]  # the middle three are the model's
_WORTH: dict[Verdict, int] = {"solved": 3, "sure": 2, "maybe": 1}
_RATING = re.compile(r"\b(sure|maybe|impossible)\b", re.IGNORECASE)
_MOST_TRIES = 8


@dataclass(eq=False)
class Thought:
    text: str = ""
    is_final: bool = False  # it ends its path, with an answer
    verdict: Verdict = ""  # the rules may give one. Otherwise the model is asked
    state: object = None  # whatever the rules need to go on from here
    parent: "Thought | None" = None
    children: list["Thought"] = field(default_factory=list)
    is_expanded: bool = False

    @property
    def path(self) -> list[str]:
        return [*self.parent.path, self.text] if self.parent else []

    @property
    def depth(self) -> int:
        return len(self.path)

    @property
    def worth(self) -> int:
        return _WORTH.get(self.verdict, 0)

    @property
    def is_solution(self) -> bool:
        return self.is_final and self.worth > 0

    @property
    def has_solution(self) -> bool:
        return any(child.verdict == "solved" for child in self.children)

    @property
    def can_be_followed(self) -> bool:
        return not (self.is_final or self.is_expanded or self.verdict == "refused")

    def settle(self, is_right: bool) -> None:
        self.verdict = "solved" if is_right else "refused"

    def grow(self, proposed: Sequence["Thought"]) -> list["Thought"]:
        """Returns those that are new. Two steps that lead to the same state are one."""
        known = len(self.children)
        for child in proposed:
            if all((child.state or child.text) != (other.state or other.text) for other in self.children):
                child.parent = self
                self.children.append(child)
        return self.children[known:]

    def descendants(self) -> Iterator["Thought"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def to_json(self) -> Json:
        return {"text": self.text, "verdict": self.verdict, "children": [child.to_json() for child in self.children]}


class Rules:
    """A step is any line of reasoning. A subclass that overrides `follow` is a checker for its own kind of task."""

    def follow(self, thought: Thought, step: str) -> Thought:
        """Where `step` leads from `thought`. Give it the verdict "refused" or "solved", if code can tell."""
        return Thought(step, is_final=marked(plain(step)) is not None)

    def answer(self, solution: Thought) -> str:
        return "\n".join(solution.path)

    def allowed_steps(self, thought: Thought) -> list[str]:
        """For a search at random."""
        raise ModelError(t("at_random needs a task whose steps can be listed, such as the Game of 24."))

    def proposal_request(self, ctx: RunContext, task: str, thought: Thought, count: int) -> list[Message]:
        tried = _numbered([child.text for child in thought.children])
        request = prompt(ctx, "proposer_task", task=task, steps=_numbered(thought.path), tried=tried)
        return [system(prompt(ctx, "proposer", count=count)), *dialogue(prompt(ctx, "proposer_example")), user(request)]

    def value_request(self, ctx: RunContext, task: str, thoughts: list[Thought]) -> list[Message]:
        steps, candidates = _numbered(thoughts[0].path[:-1]), _numbered([one.text for one in thoughts])
        request = prompt(ctx, "valuer_task", task=task, steps=steps, candidates=candidates)
        return [system(prompt(ctx, "valuer")), *dialogue(prompt(ctx, "valuer_example")), user(request)]


def _numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1)) or "-"


def lines_of(reply: str) -> list[str]:
    """Without the marks of a list."""
    lines = (re.sub(r"^\s*(?:[-*•] |\d{1,2}[.)] |\d{1,2}、)", "", line).strip() for line in reply.splitlines())
    return list(dict.fromkeys(line for line in lines if re.search(r"\w", line)))


def verdicts_in(reply: str) -> list[Verdict]:
    """The reply has a line for each thought, which ends in its verdict."""
    return [found[-1].lower() for line in reply.splitlines() if (found := _RATING.findall(line))]


def runs_on(reply: str, thoughts: int) -> bool:
    """A small model may rate cases that it has made up, or try one case again and again on a single line."""
    return len(verdicts_in(reply)) > thoughts or len(_RATING.findall(reply.rpartition("\n")[2])) > _MOST_TRIES


def rate(thoughts: list[Thought], reply: str) -> None:
    """A thought that was left out is a maybe."""
    for thought, verdict in zip(thoughts, verdicts_in(reply) + ["maybe"] * len(thoughts), strict=False):
        thought.verdict = verdict
