"""Finding lessons: those that ship, by name or number, and a teacher's, by path."""

from pathlib import Path

from course.lessons.lesson_file import PREFIX, SHIPPED, Lesson, read_lesson
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources.environment import user_path
from runtime.text.strings import as_keyword


def lessons(folder: Path = SHIPPED) -> list[Lesson]:
    """In their order, and in the interface's language. Editors and archives leave hidden copies, which are skipped."""
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() == ".toml" and file.name[0] not in ".~"]
    return sorted(map(read_lesson, files), key=lambda lesson: lesson.order)


def find_lesson(reference: str) -> Lesson:
    if lesson := _shipped(reference):
        return lesson
    names = ", ".join(lesson.name for lesson in lessons())
    raise UsageError(t("There is no lesson called {name}. Choose from: {known}.", name=reference, known=names))


def find_lessons(reference: str) -> list[Lesson]:
    """A name comes before a folder of that name, so `./react` is the way to name such a folder."""
    path = user_path(reference)
    if _shipped(reference) or not path.exists():
        return [find_lesson(reference)]
    if path.is_file():
        return [read_lesson(path.with_suffix(".toml") if path.suffix == ".jsonl" else path)]
    if found := lessons(path):
        return found
    raise UsageError(t("{path} holds no lesson.", path=path) + " " + t("`playground learn new RUN_ID DIR` writes one."))


def lesson_of_run(reference: str) -> Lesson | None:
    is_lesson = reference.startswith(PREFIX) and not Path(reference).suffix
    return find_lesson(reference.removeprefix(PREFIX)) if is_lesson else None


def _shipped(reference: str) -> Lesson | None:
    numbered = enumerate(lessons(), 1)
    return next((lesson for number, lesson in numbered if as_keyword(reference) in (str(number), lesson.name)), None)
