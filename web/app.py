"""The application, put together."""

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from runtime.release import version
from runtime.settings import get_settings
from web import api, approvals, health, page
from web.classroom import routes as class_routes
from web.classroom import views as class_views
from web.classroom.visitors import ForEachPerson
from web.gate import Gate
from web.line import routes as line
from web.openai_api import routes as openai_api
from web.replies import ERRORS, SafeJson, handle_errors
from web.turns import Turns


def create_app() -> FastAPI:
    settings = get_settings()
    app = FastAPIOffline(
        title="Agent Playground",
        version=version(),
        redoc_url=None,
        static_url="/swagger",
        swagger_ui_parameters={"validatorUrl": None},
        default_response_class=SafeJson,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.turns = Turns()
    app.state.approvals = ForEachPerson(approvals.Approvals)
    app.state.line = line.bot_for(settings, app.state.turns)

    # This only describes the token in the OpenAPI document. The gate is what demands it.
    guarded = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses=ERRORS)
    for router in (
        health.router,
        api.router,
        approvals.router,
        openai_api.router,
        class_routes.router,
        line.broadcasting,
    ):
        guarded.include_router(router)
    app.include_router(guarded)
    app.include_router(line.webhook, responses=ERRORS)
    page.add_to(app)
    app.include_router(class_views.router, prefix="/page", include_in_schema=False)

    handle_errors(app)
    token = settings.playground_api_token
    app.add_middleware(Gate, token=token.get_secret_value() if token else None)
    return app
