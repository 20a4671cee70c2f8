"""The web page. The server renders all HTML, so its scripts only put fragments in place.

The routes under /page belong to the page, and are not part of the API.
"""

from fastapi import FastAPI

from web.classroom.visitors import ForEachPerson
from web.page import jobs, shell
from web.page.views import chat, compare, evaluate, experiments, forks, knowledge, learn, memories, runs

PARTS = (jobs, chat, compare, evaluate, experiments, runs, forks, learn, knowledge, memories)


def add_to(app: FastAPI) -> None:
    app.state.jobs = ForEachPerson(lambda: jobs.Jobs(app.state.turns, app.state.approvals()))
    app.include_router(shell.router, include_in_schema=False)
    for part in PARTS:
        app.include_router(part.router, prefix="/page", include_in_schema=False)
