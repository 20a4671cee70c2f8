"""`GET /agent/health`: how the server is set up, without its secrets. It calls no model."""

from urllib.parse import urlsplit

from fastapi import APIRouter
from pydantic import SecretStr

from agent.registry import AGENTS
from course.classroom.allowance import ROLES
from llm.llm_client import get_llm_client
from runtime.events import Json
from runtime.release import version
from runtime.secrets import MASK
from runtime.settings import get_settings
from runtime.sources.person import person
from runtime.workspace.folder import MAX_UPLOAD_BYTES
from web.exchange import MAX_PROMPT_CHARACTERS
from web.gate import MAX_BODY_BYTES
from web.turns import MAX_TURNS, MAX_TURNS_OF_A_SESSION

router = APIRouter()


@router.get("/agent/health")
async def health() -> Json:
    """The settings that were given, the model of each role (null: the provider's own choice), and the sandbox."""
    settings, llm = get_settings(), get_llm_client()
    told = () if person.get() else settings.model_fields_set
    return {
        "status": "ok",
        "version": version(),
        "provider": llm.provider.name,
        "models": {role: llm.model_for(role) for role in ROLES},
        "sandbox": settings.sandbox,
        "agents": list(AGENTS),
        "line": settings.line_channel_secret is not None,
        "settings": {name.upper(): _shown(value) for name, value in settings if name in told},
        "limits": {
            "prompt_characters": MAX_PROMPT_CHARACTERS,
            "body_bytes": MAX_BODY_BYTES,
            "upload_bytes": MAX_UPLOAD_BYTES,
            "turns": MAX_TURNS,
            "turns_of_a_session": MAX_TURNS_OF_A_SESSION,
        },
    }


def _shown(value: object) -> object:
    if isinstance(value, SecretStr | dict):
        return MASK
    if isinstance(value, str) and (parts := urlsplit(value)).scheme in ("http", "https"):
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"  # some services put the key in the path
    return value
