"""The web page. The server renders all HTML, so its scripts only put fragments in place.

The routes under /page belong to the page, and are not part of the API.
"""

from fastapi import FastAPI

from web.page import chat, compare, knowledge, memories, runs, shell

ROUTERS = (chat.router, compare.router, runs.router, knowledge.router, memories.router)


def add_to(app: FastAPI) -> None:
    app.include_router(shell.router, include_in_schema=False)
    for router in ROUTERS:
        app.include_router(router, prefix="/page", include_in_schema=False)
