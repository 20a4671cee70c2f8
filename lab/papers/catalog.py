"""What each paper found, which experiment repeats it, and what that gave on the default model."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from agent.registry import BASELINE
from lab.evaluation.significance import difference_interval
from lab.evaluation.summary import Summary
from runtime.errors import NotFound
from runtime.i18n import t, translate_later

RECORDED = Path(__file__).with_name("recorded.json")  # written by benchmarks/paradigms.py
AT_RANDOM = "tree, at random"  # the row of the search that uses no model


@dataclass(frozen=True)
class TaskSet:
    """The set that was measured, which is public or large, and a small suite of the same kind that is shipped."""

    public: str
    suite: str
    about_suite: str
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Paper:
    agent: str
    title: str
    finding: str
    tasks: TaskSet
    controls: tuple[str, ...] = ()  # rows beside `direct` that show which part does the work
    baseline: str = BASELINE


@dataclass(frozen=True)
class Comparison:
    """A paradigm and its baseline, on the same tasks."""

    tasks: str  # the set's name
    rows: list[Summary]  # the baseline is the first, and the paradigm the last
    unseen: bool = True  # no prompt was changed after a look at these tasks

    @property
    def agent(self) -> str:
        return self.rows[-1].row

    @property
    def interval(self) -> tuple[float, float]:
        own = self.rows[-1]
        return difference_interval(own.wins, own.losses, own.tasks)

    @property
    def gain(self) -> str:
        """In percentage points, with the interval."""
        low, high = self.interval
        return f"{round(100 * self.rows[-1].difference):+} ({round(100 * low):+}, {round(100 * high):+})"

    @property
    def cost(self) -> float:
        """Its tokens, as a multiple of the baseline's."""
        return self.rows[-1].tokens_per_task / self.rows[0].tokens_per_task


@dataclass(frozen=True)
class Recorded:
    model: str
    comparisons: list[Comparison]

    def of(self, paper: Paper) -> Comparison:
        return next(one for one in self.comparisons if (one.agent, one.tasks) == (paper.agent, paper.tasks.public))


_TWO_HOPS = TaskSet(
    "HotpotQA",
    "two-hops",
    translate_later("generated questions about invented places, so a model that does not search can only guess"),
    ("rag_query",),
)
_LARGE_NUMBERS = TaskSet(
    "GSM-Hard",
    "large-numbers",
    translate_later("word problems with large numbers, generated from model-written patterns"),
    ("calculator",),
)
_WORD_PROBLEMS = TaskSet(
    "MGSM, Chinese", "word-problems", translate_later("word problems, generated from model-written patterns")
)
_CONSTRAINTS = TaskSet(
    "constraints-test", "constraints", translate_later("generated writing tasks with four rules each")
)
_FUNCTIONS = TaskSet("HumanEval", "functions", translate_later("model-written Python functions, with hidden tests"))
_MAKE_24 = TaskSet("Game of 24", "make-24", translate_later("generated puzzles, each of which has a solution"))

_PAPERS = (
    Paper(
        "react",
        "ReAct (Yao et al., 2022)",
        translate_later(
            "A model that can search makes up fewer facts. On HotpotQA, invented facts caused 56% of the mistakes of "
            "a chain of thought, and none of ReAct's. On FEVER, ReAct scored 61% against 56%."
        ),
        _TWO_HOPS,
    ),
    Paper(
        "plan",
        "Plan-and-Solve (Wang et al., 2023)",
        translate_later(
            "A model that plans first leaves out fewer steps. On six sets of word problems, GPT-3 went from 70% to "
            "77%. The paper used one prompt and no tool. Here each step is a call of its own, with a calculator."
        ),
        _LARGE_NUMBERS,
        controls=("react",),
    ),
    Paper(
        "reflection",
        "Self-Refine (Madaan et al., 2023)",
        translate_later(
            "A model that reviews its own draft did about 20 points better over seven tasks, but hardly better on "
            "word problems, where it could not see its mistakes. Here `react` stands for the draft with no review."
        ),
        _CONSTRAINTS,
        controls=("react",),
        baseline="react",
    ),
    Paper(
        "code",
        "PAL (Gao et al., 2023)",
        translate_later(
            "A model that writes a program, and leaves the arithmetic to Python, did about 40 points better than a "
            "chain of thought on word problems with large numbers."
        ),
        replace(_LARGE_NUMBERS, tools=()),
    ),
    Paper(
        "vote",
        "Self-consistency (Wang et al., 2022)",
        translate_later("The commonest answer of 40 samples beat a single answer by 18 points on GSM8K, with PaLM."),
        _WORD_PROBLEMS,
    ),
    Paper(
        "reflexion",
        "Reflexion (Shinn et al., 2023)",
        translate_later("With tests of its own and written lessons, GPT-4 went from 80% to 91% on HumanEval."),
        _FUNCTIONS,
    ),
    Paper(
        "tree",
        "Tree of Thoughts (Yao et al., 2023)",
        translate_later(
            "On hard puzzles of the Game of 24, GPT-4 solved 74% with a search and 4% with a chain of thought. Here a "
            "checker does the arithmetic of each step, so a search with random steps shows what the model adds."
        ),
        _MAKE_24,
        controls=(AT_RANDOM,),
    ),
)
PAPERS = {paper.agent: paper for paper in _PAPERS}


def find_paper(name: str) -> Paper:
    """By its agent's name, or by the start of its title."""
    wanted = name.strip().lower()
    by_title = [paper for paper in _PAPERS if paper.title.lower().startswith(wanted.replace("_", " "))]
    if wanted in PAPERS or len(by_title) == 1:
        return PAPERS.get(wanted) or by_title[0]
    raise NotFound(t("There is no paper called {name}. Choose from: {known}.", name=name, known=", ".join(PAPERS)))


@cache
def recorded() -> Recorded:
    return TypeAdapter(Recorded).validate_python(json.loads(RECORDED.read_bytes()))
