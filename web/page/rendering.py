"""The page's templates, beside those of the HTML export and of the course."""

from pathlib import Path

from fastapi.responses import HTMLResponse
from markupsafe import Markup

from course.pages import TEMPLATES as COURSE
from lab.report.html import templates
from runtime.events import Event, Notice
from runtime.i18n import t
from web.replies import without_commands

FOLDER = Path(__file__).parent / "templates"


def html(template: str, **values: object) -> Markup:
    return Markup(templates(FOLDER, COURSE).get_template(f"{template}.html").render(values))


def fragment(template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(html(template, **values))


class Notices(list[str]):
    """A listener, for work that has no trace of its own."""

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.append(without_commands(t(event.text, **event.values)))
