"""The page itself, and its styles and scripts. These need no token, so they hold nothing of the user's."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

from agent.registry import AGENTS, BASELINE
from course.pages import TEMPLATES as COURSE
from lab.evaluation.rows import usual_agents
from lab.projects.prompts import known_prompts
from lab.report import html as export
from web.exchange import MAX_PROMPT_CHARACTERS
from web.page.rendering import html

router = APIRouter()

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_SHARED_STYLES = (export.FOLDER / "runs.css", export.FOLDER / "experiment.css", COURSE / "course.css")
_ASSETS = {path.name: path for path in (*_SHARED_STYLES, *Path(__file__).with_name("static").iterdir())}
# Not left to the system: Windows often calls .js plain text, which a browser will not run.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@router.get("/")
def index() -> Response:
    page = html(
        "index",
        agents=AGENTS,
        baseline=BASELINE,
        usual=usual_agents(),
        forgetful=[name for name, entry in AGENTS.items() if "conversation" not in entry.load().__dataclass_fields__],
        prompts=list(known_prompts()),
        longest=MAX_PROMPT_CHARACTERS,
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    return FileResponse(_ASSETS[name], media_type=_TYPES.get(_ASSETS[name].suffix))
