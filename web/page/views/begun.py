"""The evaluations that were begun on the page and have not finished. Each is a file, so it outlasts the server."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from runtime.errors import NotFound
from runtime.events import Json
from runtime.i18n import t
from runtime.record.formats import too_new
from runtime.record.whole_file import write_whole
from runtime.secrets import redact
from runtime.sources import environment

VERSION = 1


class Begun(BaseModel):
    version: int = VERSION
    session: str
    kb: str
    title: str
    design: Json  # the fields of the form

    @property
    def id(self) -> str:
        """The same form gives the same id, so an evaluation that is started again is listed once."""
        form = json.dumps([self.session, self.kb, self.design], sort_keys=True)
        return hashlib.sha256(form.encode()).hexdigest()[:10]

    def keep(self) -> None:
        write_whole(_path(self.id), redact(json.dumps(self.model_dump())).encode())


def begun(begun_id: str) -> Begun:
    try:
        stored = json.loads(_path(begun_id).read_bytes())
        if stored["version"] > VERSION:
            raise too_new(_path(begun_id), stored["version"], VERSION)
        return Begun.model_validate(stored)
    except (OSError, ValueError, LookupError, TypeError):
        raise NotFound(
            t("That evaluation cannot be resumed. Fill in the form again, and its runs are reused.")
        ) from None


def begun_in(session: str) -> dict[str, Begun]:
    found = {}
    for path in sorted(_path("").parent.glob(_path("*").name)):
        begun_id = path.stem.removeprefix("begun-")
        with suppress(NotFound):
            found[begun_id] = begun(begun_id)
    return {begun_id: one for begun_id, one in found.items() if one.session == session}


def drop(begun_id: str) -> None:
    _path(begun_id).unlink(missing_ok=True)


def _path(begun_id: str) -> Path:
    return environment.home() / "evaluations" / f"begun-{begun_id}.json"
