"""The lessons. Each is a TOML file in this folder, beside the recording of a real run that it explains."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from runtime.errors import UsageError
from runtime.i18n import language, t
from runtime.record.run_file import Recording, read_run
from runtime.text.strings import as_keyword

FOLDER = Path(__file__).parent
PREFIX = "lesson-"  # with a lesson's name, this is a run id


@dataclass(frozen=True)
class Lesson:
    name: str
    code: list[str]  # the files to read
    fork: str  # options for `runs fork`
    answer: int  # the right choice, from 1
    title: str
    introduction: str
    question: str
    choices: list[str]
    explanation: str
    experiment: str
    shows_both_protocols: bool = False

    @property
    def recording(self) -> Recording:
        return read_run(recording_path(self.name))

    @property
    def fork_command(self) -> str:
        return f"playground runs fork {PREFIX}{self.name} {self.fork}"


def recording_path(name: str) -> Path:
    return FOLDER / f"{name}.jsonl"


def lessons() -> list[Lesson]:
    """In their order, and in the interface's language."""
    files = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in FOLDER.glob("*.toml")}
    ordered = sorted(files.items(), key=lambda item: item[1]["order"])
    return [Lesson(name=name, **file["lesson"], **file[language()]) for name, file in ordered]


def find_lesson(reference: str) -> Lesson:
    known = lessons()
    for number, lesson in enumerate(known, 1):
        if as_keyword(reference) in (str(number), lesson.name):
            return lesson
    names = ", ".join(lesson.name for lesson in known)
    raise UsageError(t("There is no lesson called {name}. Choose from: {known}.", name=reference, known=names))


def lesson_recording(reference: str) -> Recording | None:
    is_lesson = reference.startswith(PREFIX) and not Path(reference).suffix
    return find_lesson(reference.removeprefix(PREFIX)).recording if is_lesson else None
