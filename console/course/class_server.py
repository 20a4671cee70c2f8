"""Handing work in from a student's terminal, to the class server that their settings name."""

from pathlib import Path
from urllib.parse import quote

import httpx2

from course.classroom.hand_ins import as_zip
from course.exercises import unit_in
from lab.submissions.unpacking import files_of
from llm.llm_client import get_llm_client
from runtime.errors import PlaygroundError, UsageError, describe
from runtime.i18n import t
from runtime.network import client_options, public_form
from runtime.terminal import screen
from runtime.text.names import checked_name


def hand_in(path: Path, what: str | None) -> None:
    files, provider = files_of(path), get_llm_client().provider
    what = checked_name(
        what or (unit_in(path).exercise.name if (path / "exercise.json").exists() else path.resolve().stem)
    )
    advice = t("Set LLM_BASE_URL to the class server's address, ending in /v1, and LLM_API_KEY to your token.")
    if provider.name != "custom" or not provider.api_key:
        raise UsageError(advice)
    root, key = provider.base_url.removesuffix("/v1"), {"Authorization": f"Bearer {provider.api_key}"}
    try:
        with httpx2.Client(base_url=root, headers=key, timeout=60, **client_options(root)) as server:
            # Asked first, so that no work is sent to a server that is only a model's.
            if not ((me := server.get("/class/me")).is_success and "hand_ins" in me.json()):
                raise UsageError(advice)
            reply = server.post(f"/class/hand-ins/{quote(what)}", files={"file": ("work.zip", as_zip(files))})
            if not reply.is_success:
                raise PlaygroundError(str(reply.json()["detail"]))
    except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
        problem = t("Nothing was handed in to {url} ({reason}).", url=public_form(root), reason=describe(error))
        raise PlaygroundError(f"{problem} {advice}") from None
    screen.say(
        t("{what} is handed in for {name}. Files: {count}.", what=what, name=me.json()["name"], count=len(files))
    )
