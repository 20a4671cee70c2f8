"""The page itself, and its styles and scripts. These need no token, so they hold nothing of the user's."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

from agent.registry import AGENTS, BASELINE
from course.pages import TEMPLATES as COURSE
from lab.evaluation.rows import usual_agents
from lab.report import html as export
from runtime.i18n import t, translate_later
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
_GROUPS = {
    translate_later("The classic paradigms"): ("direct", "react", "plan", "reflection"),
    translate_later("More from the papers"): ("code", "vote", "reflexion", "tree"),
    translate_later("Assistants"): ("chat", "workspace", "math", "orchestrator", "team", "shopkeeper"),
}
_EXAMPLES = [(name, AGENTS[name].examples[0]) for name in ("react", "plan", "code", "vote", "reflection")] + [
    ("tree", translate_later("Use each of the numbers 2 5 14 once, with + - * / and brackets, to make 24.")),
]


@router.get("/")
def index() -> Response:
    page = html(
        "index",
        agents=AGENTS,
        groups=_groups(),
        examples=[(agent, t(example)) for agent, example in _EXAMPLES],
        baseline=BASELINE,
        usual=usual_agents(),
        forgetful=[name for name, entry in AGENTS.items() if "conversation" not in entry.load().__dataclass_fields__],
        longest=MAX_PROMPT_CHARACTERS,
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})


def _groups() -> dict[str, list[tuple[str, str, str]]]:
    """Each agent with its name for people, and one line about it."""
    groups: dict[str, list[tuple[str, str, str]]] = {t(title): [] for title in _GROUPS}
    for name, entry in AGENTS.items():
        group = next((t(title) for title, names in _GROUPS.items() if name in names), t("Your own"))
        title, _, line = t(entry.title).replace("：", ": ", 1).partition(": ")
        groups.setdefault(group, []).append((name, *((name, entry.title) if entry.project else (title, line))))
    return groups


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    return FileResponse(_ASSETS[name], media_type=_TYPES.get(_ASSETS[name].suffix))
