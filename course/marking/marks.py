"""A mark for each submission, and the page that tells its student why."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from course.catalog import Exercise
from course.marking.checks import CannotLoad, check_files
from course.marking.far_side import FILE
from course.pages import TEMPLATES
from lab.evaluation.result import Result
from lab.report.html import templates
from lab.scoring.task import Task
from lab.submissions.loading import Submission
from runtime.i18n import t
from runtime.text.strings import head_and_tail


@dataclass(frozen=True)
class Part:
    """One check, or one task. It never holds an expected answer, since the tasks may be used again."""

    name: str
    title: str
    passed: bool
    seen: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Mark:
    student: str
    score: float  # from 0 to 1
    parts: list[Part] = field(default_factory=list)
    problem: str = ""  # why nothing of it could run
    requests: int = 0
    tokens: int = 0


def mark_exercise(exercise: Exercise, one: Submission) -> Mark:
    """The share of its checks that pass."""
    scripts = [name for name in one.files if name.endswith(".py")]
    files = {FILE: one.files[scripts[0]]} if len(scripts) == 1 and FILE not in one.files else {}
    if one.problem or FILE not in (files := files | one.files):
        return Mark(one.name, 0, problem=one.problem or t("It has no file called {name}.", name=FILE))
    try:
        outcomes = check_files(exercise, files)
    except CannotLoad as error:
        return Mark(one.name, 0, problem=str(error))
    parts = [Part(done.check.name, done.check.behaviour, done.passed, done.seen, done.check.hint) for done in outcomes]
    parts += [Part(check.name, check.behaviour, False, t("not run")) for check in exercise.checks[len(parts) :]]
    return Mark(one.name, fmean(part.passed for part in parts), parts)


def mark_of_runs(student: str, tasks: Sequence[Task], results: Sequence[Result], problem: str) -> Mark:
    """The share of the tasks that its agent got right."""
    parts = [
        Part(task.id, head_and_tail(task.question, 1000), result.correct, head_and_tail(result.answer, 2000))
        for task, result in zip(tasks, results, strict=True)
    ]
    problem = problem or (results[0].answer if all(result.failed for result in results) else "")
    spent = {name: sum(getattr(result, name) for result in results) for name in ("requests", "tokens")}
    return Mark(student, fmean(part.passed for part in parts), parts, problem, **spent)


def feedback(title: str, mark: Mark) -> str:
    return templates(TEMPLATES).get_template("feedback.html").render(title=title, mark=mark)


def gradebook(marks: Sequence[Mark]) -> list[list[object]]:
    names = list(dict.fromkeys(part.name for mark in marks for part in mark.parts))
    lines: list[list[object]] = [["student", "score", "problem", "requests", "tokens", *names]]
    for mark in marks:
        passed = {part.name: int(part.passed) for part in mark.parts}
        lines.append(
            [mark.student, float(mark.score), mark.problem, mark.requests, mark.tokens, *map(passed.get, names)]
        )
    return lines
