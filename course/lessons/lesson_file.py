"""One lesson: a TOML file of text, beside the recording of the real run that it explains."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from runtime.errors import UsageError
from runtime.i18n import LANGUAGES, language, t
from runtime.record.formats import too_new
from runtime.record.run_file import Recording, read_run
from runtime.text.toml_file import read_toml, reason_of

VERSION = 1
SHIPPED = Path(__file__).parent
PREFIX = "lesson-"  # with a shipped lesson's name, this is a run id


class Texts(BaseModel):
    """The table `[lesson]`, together with the table of one language, which may replace any of its values."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    title: str
    introduction: str = ""
    question: str
    choices: list[str] = Field(min_length=2, max_length=9)
    answer: int = Field(ge=1)  # the right choice
    why_not: list[str] = []  # for each wrong choice, in their order
    explanation: str = ""
    code: list[str] = []  # the files to read
    experiment: str = ""
    fork: str = ""  # options for `runs fork`
    shows_both_protocols: bool = False

    @model_validator(mode="after")
    def _fits_its_choices(self) -> Self:
        if self.answer > len(self.choices):
            raise ValueError(t("answer must be the number of one of the choices, counting from 1"))
        if self.why_not and len(self.why_not) != len(self.choices) - 1:
            raise ValueError(t("why_not needs one text for each wrong choice"))
        return self


class _Head(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int = VERSION
    order: float = 0
    lesson: dict[str, object] = {}
    languages: dict[str, dict[str, object]]


@dataclass(frozen=True)
class Lesson:
    name: str
    order: float
    texts: Texts
    run_file: Path

    @property
    def is_shipped(self) -> bool:
        return self.run_file.parent == SHIPPED

    @property
    def recording(self) -> Recording:
        return read_run(self.run_file)

    @property
    def fork_command(self) -> str:
        run = f"{PREFIX}{self.name}" if self.is_shipped else f'"{self.run_file}"'
        return f"playground runs fork {run} {self.texts.fork}"

    @property
    def fork_at(self) -> int:
        return int(found[1]) if (found := re.search(r"--at (\d+)", self.texts.fork)) else 1

    def verdict_on(self, guess: int) -> str:
        """`guess` counts from 1, as `answer` does."""
        choices, answer = self.texts.choices, self.texts.answer
        if guess == answer:
            return t("You were right: {choice}", choice=choices[answer - 1])
        why = self.texts.why_not[guess - 1 - (guess > answer)] if self.texts.why_not else ""
        return "\n".join(filter(None, [t("Your prediction was wrong: {choice}", choice=choices[guess - 1]), why]))


def read_lesson(path: Path) -> Lesson:
    """In the interface's language, or else in the nearest one that the file has."""
    try:
        file = read_toml(path)
        if isinstance(version := file.get("version"), int) and version > VERSION:
            raise too_new(path, version, VERSION)
        languages = {tag: file.pop(tag) for tag in LANGUAGES if tag in file}
        head = _Head.model_validate(file | {"languages": languages})
        if not languages:
            raise ValueError(t("it needs one of the tables [en], [zh-Hans] and [zh-Hant]"))
        tag = min(languages, key=lambda tag: (tag != language(), tag[:2] != language()[:2]))
        texts = Texts.model_validate(head.lesson | head.languages[tag])
    except ValueError as error:
        problem = t("{path} is not a lesson ({reason}).", path=path, reason=reason_of(error))
        raise UsageError(f"{problem} " + t("`playground learn new RUN_ID DIR` writes one.")) from None
    chinese = path.with_suffix(".zh.jsonl")  # one recording with a Chinese task serves both scripts
    run_file = chinese if tag != "en" and chinese.is_file() else path.with_suffix(".jsonl")
    if not run_file.is_file():
        raise UsageError(t("The lesson's recording, {path}, is missing. Keep the two files together.", path=run_file))
    return Lesson(path.stem, head.order, texts, run_file)
