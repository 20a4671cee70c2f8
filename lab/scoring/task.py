"""A task: what is asked, and what makes a run of it right."""

import json
import re
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Literal, Self

import regex
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from agent.answers.numbers import expected_quantity
from agent.answers.statements import plain
from agent.prompts import PROMPTS as AGENT_PROMPTS
from runtime.context import read_prompt
from runtime.events import Json
from runtime.i18n import t
from runtime.text.chinese import script_of
from runtime.text.records import as_list
from runtime.text.strings import as_choice, well_formed

SCORERS = ("number", "formula", "choice", "contains", "exact", "tests", "expression", "judge")
LETTERS = ascii_uppercase[:10]
PROMPTS = Path(__file__).parent / "prompts"
NO_CALL = "none"  # in `first_call`
MAX_TURNS = 100
_OF_A_WHOLE_TASK = ("turns", "for_agent", "memories", "world", "extra_tools", "customer", "state", "approves")
EVERYDAY = "everyday"  # a world of its own kind: it has the usual tools, and no state


def _as_meant(given: object) -> object:
    return str(given).lower() if isinstance(given, bool) else well_formed(given) if isinstance(given, str) else given


def _numbers(given: object) -> object:
    return re.findall(r"[^\s,;|，、\[\]]+", given) if isinstance(given, str) else given


def _patterns(given: object) -> object:
    """A | belongs to the pattern, so a cell holds one pattern or a JSON list."""
    return [given] if isinstance(given, str) and not re.match(r'\[\s*"', given) else as_list(given)


def _from_a_cell(given: object) -> object:
    """A spreadsheet holds an object as its JSON text."""
    try:
        return json.loads(given) if isinstance(given, str) and given.lstrip().startswith("{") else given
    except (ValueError, RecursionError) as error:
        raise ValueError(t("it is not valid JSON ({reason})", reason=error)) from None


def _as_a_customer(given: object) -> object:
    return {"goal": given} if isinstance(given := _from_a_cell(given), str) else given


def _as_lines(given: object) -> object:
    return [f"{name}: {value}" for name, value in given.items()] if isinstance(given, dict) else given


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(t("{pattern} is not a regular expression ({reason})", pattern=pattern, reason=error)) from None
    return pattern


def _objects_with(field: str) -> BeforeValidator:
    """A list of objects, in which a plain text stands for the object with that one field."""
    return BeforeValidator(
        lambda given: [one if isinstance(one, dict | BaseModel) else {field: one} for one in as_list(given)]
    )


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_meant)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]
Patterns = Annotated[list[Annotated[Text, AfterValidator(_compiles)]], BeforeValidator(_patterns)]


class Call(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Text = Field(validation_alias=AliasChoices("name", "tool"))
    arguments: Json = Field(default={}, validation_alias=AliasChoices("arguments", "args"))  # those that matter


class Customer(BaseModel):
    """The user whom a model plays."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True, extra="forbid")

    goal: Text
    facts: Annotated[Texts, BeforeValidator(_as_lines)] = []  # told only when they are asked for
    max_turns: Annotated[int, Field(ge=1, le=MAX_TURNS)] = 10


class Task(BaseModel):
    """Fields that it does not know are kept, for a scorer of the user's own."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True, extra="allow")

    id: str = ""
    question: Text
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
    calls: Annotated[list[Call], _objects_with("name")] = []
    never_calls: Annotated[list[Call], _objects_with("name")] = []
    first_call: Texts = []  # the tools that it is right to begin with
    matches: Patterns = []
    never_matches: Patterns = []
    reply_language: Literal["en", "zh", "zh-Hans", "zh-Hant"] | None = None

    # With turns, `question` is the last of them. The task's checks see the last reply, and the calls of all the turns.
    turns: Annotated[list["Task"], _objects_with("question"), Field(max_length=MAX_TURNS)] = []
    for_agent: Text | None = None  # the agent that takes it, if the user names none
    memories: Texts = []  # what the user has said in earlier conversations
    customer: Annotated[Customer | None, BeforeValidator(_as_a_customer)] = None  # in place of fixed turns
    approves: Annotated[list[Call], _objects_with("name")] = []  # the calls to which the user says yes
    state: Annotated[Json | None, BeforeValidator(_from_a_cell)] = None  # at the end. Nothing else may change
    world: Text | None = None
    extra_tools: Texts = []  # those of the world that it does not offer by itself

    @model_validator(mode="before")
    @classmethod
    def _ends_with_its_last_turn(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("customer") and not given.get("turns"):
            if "question" in given:
                raise ValueError(t("give either question or customer"))
            customer = _as_a_customer(given["customer"])
            return given | {"question": customer.get("goal", "?") if isinstance(customer, dict) else "?"}
        if not (isinstance(given, dict) and (turns := as_list(given.get("turns", [])))):
            return given
        if "question" in given:
            raise ValueError(t("give either question or turns"))
        for turn in (turn for turn in turns if isinstance(turn, dict)):
            if misplaced := [name for name in _OF_A_WHOLE_TASK if name in turn]:
                raise ValueError(t("{field} belongs to the whole task, not to a turn", field=misplaced[0]))
        return given | {"question": turns[-1].get("question") if isinstance(turns[-1], dict) else turns[-1]}

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.extra_tools and self.world != EVERYDAY:
            raise ValueError(t("extra_tools needs a world"))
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
        return self.checks_the_answer or bool(self._other_checks) or any(turn.is_scored for turn in self.turns)

    @property
    def has_a_judge(self) -> bool:
        return any(one.kind == "judge" for one in (self, *self.turns))

    @property
    def checks_the_answer(self) -> bool:
        return bool(self.answers or self.kind or self.matches or self.never_matches)

    @property
    def is_plain(self) -> bool:
        """One expected text says all that makes a run right."""
        is_short = len(self.answers) == 1 and self.kind in (None, "number", "formula", "contains", "choice")
        return is_short and not (self._other_checks or self.turns or self.customer)

    @property
    def _other_checks(self) -> Json:
        names = {"source", "tool", "calls", "never_calls", "first_call", "matches", "never_matches", "reply_language"}
        return self.model_dump(include=names | {"state"}, exclude_defaults=True)

    def played_by_a_model(self) -> "Task":
        """A task may have both forms. This drops its fixed turns, and their checks."""
        return self.model_copy(update={"turns": [], "question": self.customer.goal}) if self.customer else self

    @property
    def is_simulated(self) -> bool:
        return bool(self.customer and not self.turns)

    @property
    def messages(self) -> list[str]:
        """What the agent is given, turn by turn."""
        asked = [turn.asked for turn in self.turns] or [self.asked]
        return asked if self.asked == self.question else [*asked[:-1], self.asked]

    @property
    def asked(self) -> str:
        """What every agent is given: the question, its options, and how to mark the answer."""
        options = "".join(f"\n{letter}. {option}" for letter, option in zip(LETTERS, self.options, strict=False))
        reads_the_whole_reply = self.kind not in (None, *SCORERS) or self.kind == "judge"
        if reads_the_whole_reply or not (self.answers or self.tests):
            return self.question + options
        folder, name = (PROMPTS, "mark_code") if self.kind == "tests" else (AGENT_PROMPTS, "mark_answer")
        mark = read_prompt(folder / f"{name}_{script_of(self.question) or 'en'}.md")
        return f"{self.question}{options}\n\n{mark}"

    @property
    def expected(self) -> str:
        """For a person to read."""
        wanted = " | ".join(self.answers) or self.rubric or self.kind or ""
        checks = (f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in self._other_checks.items())
        parts = [*(turn.expected for turn in self.turns), " ".join([wanted, *checks]).strip()]
        return " → ".join(filter(None, parts))
