"""The page's templates, beside those of the HTML export."""

from pathlib import Path

from fastapi.responses import HTMLResponse

from lab.report.html import templates
from runtime.events import Event, Notice
from runtime.i18n import t

FOLDER = Path(__file__).parent / "templates"


def html(template: str, **values: object) -> str:
    return templates(FOLDER).get_template(f"{template}.html").render(values)


def fragment(template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(html(template, **values))


class Notices(list[str]):
    """A listener, for work that has no trace of its own."""

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.append(t(event.text, **event.values))
