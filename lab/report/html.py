"""The templates that the exported page and the served page share. They escape all text."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lab.report.drawings import verdict_in_words
from lab.report.ending import ending_in_words
from lab.report.markup.code import code_block
from lab.report.markup.markdown import to_html
from runtime.clock import local_time
from runtime.i18n import language, t
from runtime.secrets import safe

FOLDER = Path(__file__).parent / "templates"


@cache
def templates(*more_folders: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([FOLDER, *more_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: safe(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "t": t,
        "language": language,
        "when": _when,
        "to_html": to_html,
        "code_block": code_block,
        "verdict_in_words": verdict_in_words,
        "ending_in_words": ending_in_words,
    }
    return environment


def _when(stored: str) -> Markup:
    """The served page rewrites this in the reader's own time zone."""
    return Markup('<time datetime="{}">{}</time>').format(stored, local_time(stored))
