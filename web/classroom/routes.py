"""An account's own routes, under /class. Their docstrings are their descriptions at /docs."""

import math
from dataclasses import asdict

from fastapi import APIRouter, Response, UploadFile

from course.classroom import hand_ins
from course.classroom.accounts import Account, accounts, has_accounts
from llm.calling.spending import purse
from runtime.errors import NotFound
from runtime.events import Json
from runtime.i18n import t
from runtime.threads import in_thread
from web.classroom.visitors import persons_id
from web.exchange import Name
from web.replies import inert_file

router = APIRouter(prefix="/class")


@router.get("/me")
def me() -> Json:
    """Who you are, what you may still spend (null: no limit), and what you have handed in. The owner has no name."""
    if not (paid := purse.get()):
        return {"name": None, "has_a_class": has_accounts()}
    left = {f"{name}_left": None if math.isinf(value) else value for name, value in vars(paid.left()).items()}
    work = list(map(asdict, hand_ins.hand_ins(account := own_account())))
    return {"name": account.name, "has_a_class": True, **left, "hand_ins": work}


@router.post("/hand-ins/{what}")
async def hand_in(what: Name, file: UploadFile) -> Json:
    """A zip file, or one Python file. It replaces what you have handed in under that name."""
    data = await file.read()
    await in_thread(lambda: hand_ins.hand_in(own_account(), what, file.filename or "", data))
    return {"what": what.lower()}


@router.get("/hand-ins/{what}/feedback", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def feedback(what: Name) -> Response:
    """The page that came with its mark, as a download."""
    if not (file := hand_ins.file_of(own_account(), what, ".html")).is_file():
        raise NotFound(t("That has not been marked."))
    return inert_file(f"feedback-{what}.html", file.read_bytes())


def own_account() -> Account:
    if not (found := accounts("id = ?", persons_id())):
        raise NotFound(t("Only a student's account can hand work in."))
    return found[0]
