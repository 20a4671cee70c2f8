"""The course as static pages, in all three languages. They have no script and load nothing, so they work offline."""

from contextvars import copy_context
from pathlib import Path

from course.catalog import CLOSING, Unit, closing_page, title_of, units
from course.exercises import starter_files
from course.lessons.catalog import find_lesson
from course.lessons.lesson_file import PREFIX
from course.lessons.protocols import both_protocols
from course.reading import Reading
from lab.report.export import MAX_WHOLE_REQUESTS_CHARACTERS, run_view
from lab.report.html import templates
from runtime.errors import UsageError
from runtime.i18n import LANGUAGES, language, readers_language, t

TEMPLATES = Path(__file__).parent / "templates"
_OUR_MARK = b'<nav class="course">'
_LANGUAGE_NAMES = {"en": "English", "zh-Hans": "简体中文", "zh-Hant": "繁體中文"}


def write_pages(folder: Path) -> Path:
    """Returns the first page, which is in the interface's language. It replaces only the pages of an earlier export."""
    endings = {tag: ".html" if tag == language() else f".{tag}.html" for tag in LANGUAGES}
    pages = {
        folder / f"{name}{ending}": html
        for tag, ending in endings.items()
        for name, html in copy_context().run(_pages_in, tag, endings).items()
    }
    if foreign := [path for path in pages if path.exists() and _OUR_MARK not in path.read_bytes()]:
        raise UsageError(t("{path} is there already. Name a new folder.", path=foreign[0]))
    folder.mkdir(parents=True, exist_ok=True)
    for path, html in pages.items():
        path.write_text(html, encoding="utf-8")
    return folder / "index.html"


def _pages_in(tag: str, endings: dict[str, str]) -> dict[str, str]:
    readers_language.set(tag)
    languages = {_LANGUAGE_NAMES[other]: ending for other, ending in endings.items() if other != tag}
    titles = {unit.name: unit.title for unit in units()} | {CLOSING: title_of(closing_page())}
    shared, page = {"titles": titles, "ending": endings[tag], "languages": languages}, templates(TEMPLATES).get_template
    return {
        "index": page("contents.html").render(shared, page="index"),
        **{unit.name: page("unit.html").render(shared | unit_view(unit), page=unit.name) for unit in units()},
        CLOSING: page("closing.html").render(shared, page=CLOSING, text=Reading()(closing_page())),
    }


def unit_view(unit: Unit, *, can_fork: bool = False) -> dict[str, object]:
    """What `unit_parts.html` shows, in an exported page and in the served one."""
    lessons = [
        (
            lesson,
            run_view(lesson.recording, MAX_WHOLE_REQUESTS_CHARACTERS, f"{PREFIX}{lesson.name}" if can_fork else ""),
            both_protocols(lesson.recording) if lesson.texts.shows_both_protocols else {},
        )
        for lesson in map(find_lesson, unit.lessons)
    ]
    return {"unit": unit, "lessons": lessons, "files": starter_files(unit), "markdown": Reading()}
