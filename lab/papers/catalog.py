"""What each paper found, which experiment repeats it, and what that gave on the default model."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from lab.evaluation.summary import Summary
from runtime.errors import NotFound
from runtime.i18n import t, translate_later

RECORDED = Path(__file__).with_name("recorded.json")  # written by benchmarks/paradigms.py
AT_RANDOM = "tree, at random"  # the row of the search that uses no model


@dataclass(frozen=True)
class TaskSet:
    """A public set, which is not shipped, and the small suite of the same kind that is."""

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


@dataclass(frozen=True)
class Recorded:
    model: str
    sets: dict[str, list[Summary]]  # by the public set's name

    def rows_of(self, paper: Paper) -> list[Summary]:
        wanted = ("direct", *paper.controls, paper.agent)
        return [one for name in wanted for one in self.sets.get(paper.tasks.public, ()) if one.row == name]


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
    "GSM8K", "word-problems", translate_later("word problems, generated from model-written patterns")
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
        _LARGE_NUMBERS,
        controls=("react",),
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
