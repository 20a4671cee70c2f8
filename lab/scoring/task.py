"""A task: what is asked, and what makes an answer right."""

import json
import re
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from agent.answers.numbers import expected_quantity
from agent.answers.statements import plain
from runtime.context import read_prompt
from runtime.i18n import t
from runtime.text.chinese import script_of
from runtime.text.records import as_list
from runtime.text.strings import as_choice, well_formed

SCORERS = ("number", "choice", "contains", "exact", "tests", "expression", "judge")
LETTERS = ascii_uppercase[:10]
PROMPTS = Path(__file__).parent / "prompts"


def _as_meant(given: object) -> object:
    return str(given).lower() if isinstance(given, bool) else well_formed(given) if isinstance(given, str) else given


def _numbers(given: object) -> object:
    return re.findall(r"[^\s,;|，、\[\]]+", given) if isinstance(given, str) else given


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_meant)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]


class Task(BaseModel):
    """Fields that it does not know are kept, for a scorer of the user's own."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True, extra="allow")

    id: str = ""
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_meant)]
    answer: Text | None = None
    accepted: Texts = []  # more answers that are right too
    scorer: Annotated[str | None, BeforeValidator(as_choice)] = None  # None: chosen by the other fields
    options: Annotated[Texts, Field(max_length=len(LETTERS))] = []
    setup: str = ""
    tests: str = ""
    numbers: Annotated[list[Annotated[float, Field(allow_inf_nan=False)]], BeforeValidator(_numbers)] = []
    rubric: str = ""
    source: Texts = []  # documents that the answer must cite
    tool: Texts = []  # tools that the run must call

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.kind in ("number", "expression") and not all(expected_quantity(plain(one)) for one in self.answers):
            raise ValueError(t("the scorer is {scorer}, but the answer is not a number", scorer=self.kind))
        if self.options and not set(self.answers) <= set(LETTERS[: len(self.options)]):
            raise ValueError(t("the answer is neither the letter nor the text of an option"))
        needs = {"tests": ["tests"], "expression": ["answers", "numbers"], "judge": [] if self.answers else ["rubric"]}
        for name in needs.get(self.kind or "", ["answers"] * (self.kind in SCORERS)):
            if not getattr(self, name):
                raise ValueError(
                    t(
                        "the scorer {scorer} needs the field {field}",
                        scorer=self.kind,
                        field=name.replace("answers", "answer"),
                    )
                )
        return self

    @property
    def kind(self) -> str | None:
        """The scorer. None leaves it to each expected answer."""
        implied = {"tests": self.tests, "expression": self.numbers, "judge": self.rubric, "choice": self.options}
        return self.scorer or next((scorer for scorer, given in implied.items() if given), None)

    @property
    def answers(self) -> list[str]:
        """With options, their letters."""
        given = [one for one in (self.answer, *self.accepted) if one]
        if not self.options:
            return given
        letters = dict(zip(self.options, LETTERS, strict=False))
        as_letters = [plain(one).strip("(). ").upper() for one in given]
        return [
            one if one in letters.values() else letters.get(text, one)
            for one, text in zip(as_letters, given, strict=True)
        ]

    @property
    def is_scored(self) -> bool:
        return bool(self.answers or self.kind or self.source or self.tool)

    @property
    def asked(self) -> str:
        """What every agent is given: the question, its options, and how to mark the answer."""
        options = "".join(f"\n{letter}. {option}" for letter, option in zip(LETTERS, self.options, strict=False))
        reads_the_whole_reply = self.kind not in (None, *SCORERS) or self.kind == "judge"
        if reads_the_whole_reply or not (self.answers or self.tests):
            return self.question + options
        name = f"mark_{'code' if self.kind == 'tests' else 'answer'}_{script_of(self.question) or 'en'}"
        return f"{self.question}{options}\n\n{read_prompt(PROMPTS / f'{name}.md')}"

    @property
    def expected(self) -> str:
        """For a person to read."""
        wanted = " | ".join(self.answers) or self.rubric or self.kind or ""
        return " ".join(
            [wanted, *(json.dumps(one, ensure_ascii=False) for one in (self.source, self.tool) if one)]
        ).strip()
